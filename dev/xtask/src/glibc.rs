//! The check that a Linux server starts on old systems.

use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;

/// glibc 2.28 is the oldest that VS Code's own server runs on: RHEL 8 and Debian 10 have it.
pub(crate) const NEWEST_MINOR: u32 = 28;

pub(crate) fn check(program: &[u8], newest_minor: u32) -> Result<()> {
    let mut too_new = needed_versions(program)?;
    too_new.retain(|version| !is_in(version, newest_minor));
    ensure!(
        too_new.is_empty(),
        "it needs {}, which glibc 2.{newest_minor} lacks",
        too_new.join(", ")
    );
    Ok(())
}

/// A name without a number, such as `GLIBC_ABI_DT_RELR`, is newer than all that we allow.
fn is_in(version: &str, minor: u32) -> bool {
    let number = version
        .strip_prefix("GLIBC_2.")
        .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    number.is_some_and(|number| number <= minor)
}

fn needed_versions(program: &[u8]) -> Result<Vec<String>> {
    let file: ElfFile64 = ElfFile64::parse(program).context("it is not a 64-bit ELF file")?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (mut libraries, link) =
        sections.gnu_verneed(endian, program)?.context("it names no versions")?;
    let strings = sections.strings(endian, program, link)?;
    let mut names = Vec::new();
    while let Some((_, mut versions)) = libraries.next()? {
        while let Some(version) = versions.next()? {
            names.push(String::from_utf8_lossy(version.name(endian, strings)?).into_owned());
        }
    }
    names.retain(|name| name.starts_with("GLIBC_"));
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_numbers_and_not_text() {
        let verdicts = ["GLIBC_2.3.4", "GLIBC_2.28", "GLIBC_2.29", "GLIBC_ABI_DT_RELR"]
            .map(|it| is_in(it, 28));
        assert_eq!(verdicts, [true, true, false, false]);
    }

    /// Rust's standard library calls `clock_gettime`, which glibc has had since 2.17.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn refuses_a_real_program_that_needs_too_much() {
        let this_test = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        assert!(check(&this_test, 16).unwrap_err().to_string().contains("GLIBC_2.17"));
        check(&this_test, 999).unwrap();
    }
}
