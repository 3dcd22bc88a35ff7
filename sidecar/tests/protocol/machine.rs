//! A workspace folder and a set of drivers for one test.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// How long a test waits before it calls the server stuck. Not a measure of speed.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Machine {
    dir: TempDir,
    pub(crate) variables: Vec<(&'static str, PathBuf)>,
}

impl Machine {
    pub(crate) fn without_drivers() -> Machine {
        let dir = tempfile::tempdir().unwrap();
        let machine = Machine { dir, variables: Vec::new() };
        for folder in [machine.root(), machine.outside("vendors"), machine.outside("tmp")] {
            fs::create_dir(folder).unwrap();
        }
        machine
    }

    pub(crate) fn with_pocl() -> Machine {
        let machine = Machine::without_drivers();
        machine.install_pocl();
        machine
    }

    pub(crate) fn with_test_driver() -> Machine {
        let machine = Machine::without_drivers();
        machine.install_test_driver("WORKING");
        machine
    }

    pub(crate) fn install_pocl(&self) {
        let copied = fs::copy("/etc/OpenCL/vendors/pocl.icd", self.outside("vendors/pocl.icd"));
        copied.expect("PoCL is not installed; `npm test` installs it");
    }

    pub(crate) fn install_test_driver(&self, define: &str) {
        let library = self.outside("test_driver.so");
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wall", "-Werror", &format!("-D{define}"), "-o"]);
        assert!(cc.arg(&library).arg(data("test_driver.c")).status().unwrap().success());
        fs::write(self.outside("vendors/test.icd"), library.to_str().unwrap()).unwrap();
    }

    /// Every test's paths have a space and an accent.
    pub(crate) fn root(&self) -> PathBuf {
        self.outside("my café")
    }

    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env("OCL_ICD_VENDORS", self.outside("vendors"))
            .env("OPENCL_WORKBENCH_CACHE", self.outside("cache"))
            .env("TMPDIR", self.outside("tmp"))
            .env("TEST_DRIVER_JOURNAL", self.outside("journal"))
            .envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn server(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_opencl-language-server"))
    }

    /// The exit status, standard output and standard error of a subcommand.
    pub(crate) fn run(&self, arguments: &[&str]) -> (i32, String, String) {
        let Output { status, stdout, stderr } = self.server().args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (status.code().unwrap(), text(stdout), text(stderr))
    }

    /// The process ID and the `edit N` of each build that the test driver has begun.
    pub(crate) fn journal(&self) -> Vec<(u32, u32)> {
        let text = fs::read_to_string(self.outside("journal")).unwrap_or_default();
        let rows = text.lines().filter_map(|it| it.split_once(' '));
        rows.map(|(pid, edit)| (pid.parse().unwrap(), edit.parse().unwrap())).collect()
    }
}

pub(crate) fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A process whose first thread is dead has not ended until the others have.
pub(crate) fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z "))
        || fs::read_dir(format!("/proc/{pid}/task")).is_ok_and(|it| it.count() > 1)
}
