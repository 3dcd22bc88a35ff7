//! The `compile` subcommand and request, with the real clang, llvm-spirv, ocloc and PoCL.

use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use serde_json::json;

use crate::{
    editor::{Editor, assert_says},
    machine::{Machine, is_running, wait_until},
};

const KERNEL: &str = "kernel void fill(global float *o) { o[get_global_id(0)] = sin(o[0]); }\n";

impl Machine {
    /// From now on, the server finds these installed programs and no others.
    pub(crate) fn with_only(mut self, programs: &[&str]) -> Machine {
        let folder = self.outside("bin");
        fs::create_dir(&folder).unwrap();
        for name in programs {
            symlink(installed(name), folder.join(name)).unwrap();
        }
        self.variables.push(("PATH", folder));
        self
    }

    /// A program that cannot be had or made to misbehave. Needs [`Machine::with_only`].
    pub(crate) fn install_script(&self, name: &str, body: &str) {
        // A file that this process wrote may still be open in another test's half-started child.
        let (text, path) = (self.outside("script"), self.outside("bin").join(name));
        fs::write(&text, format!("#!/bin/sh\n{body}\n")).unwrap();
        let mut install = std::process::Command::new("install");
        assert!(install.arg(text).arg(path).status().unwrap().success());
    }

    fn compile(&self, line: &str) -> (i32, String, String) {
        self.run(&["compile"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
    }

    #[track_caller]
    fn compiled(&self, line: &str) -> String {
        let (status, output, error) = self.compile(line);
        assert_eq!((status, error.as_str()), (0, ""), "{line}");
        output
    }

    #[track_caller]
    fn refused(&self, line: &str, says: &str) {
        let (status, _, error) = self.compile(line);
        assert_eq!(status, 2, "{line}: {error}");
        assert_says(error, says);
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.root().join(name)).unwrap()
    }

    #[track_caller]
    fn assert_valid_spirv(&self, name: &str) {
        let mut validator = self.command(installed("spirv-val").to_str().unwrap());
        assert!(validator.arg(name).status().unwrap().success());
    }
}

pub(crate) fn installed(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let found = env::split_paths(&path).map(|it| it.join(name)).find(|it| it.exists());
    found.unwrap_or_else(|| panic!("{name} is not installed; `npm test` installs it"))
}

fn with_kernel(machine: Machine) -> Machine {
    machine.write("k.cl", KERNEL);
    machine
}

#[test]
fn the_driver_emits_its_binary() {
    let machine = with_kernel(Machine::with_pocl());
    machine.compiled("k.cl --emit binary -o new/k.bin");
    assert!(machine.bytes("new/k.bin").starts_with(b"poclbin"));
}

#[test]
fn spirv_is_valid_for_each_standard_and_width() {
    // The newest clang has no llvm-spirv here, so the older pair must be found.
    let machine = Machine::without_drivers().with_only(&["clang-19", "clang-15", "llvm-spirv-15"]);
    let machine = with_kernel(machine);
    for standard in ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "clc++2021"] {
        machine.compiled(&format!("k.cl --emit spirv --cl-std {standard} -o {standard}.spv"));
        machine.assert_valid_spirv(&format!("{standard}.spv"));
    }
    assert_ne!(machine.bytes("CL1.2.spv"), machine.bytes("CL2.0.spv"));
    assert_says(machine.compiled("k.cl --emit spirv-text --bits 32 -o -"), "MemoryModel 1 2");
    let machine = with_kernel(Machine::without_drivers());
    assert_says(machine.compiled("k.cl --emit spirv-text -o -"), "OpMemoryModel Physical64");
}

#[test]
fn spirv_survives_what_real_kernels_hold() {
    let machine = Machine::without_drivers();
    // C99's `inline`, a switch that the optimiser narrows to two bits, and a private table.
    machine.write(
        "k.cl",
        "inline int pick(int x) { switch (x & 3) { case 0: return x / 7; case 1: return x * x; \
         case 2: return ~x; } return 9; }\n\
         kernel void k(global int *o) { int t[4] = {4, 1, 3, 2}; o[1] = pick(o[0]) + t[o[2]]; }",
    );
    machine.compiled("k.cl --emit spirv -o k.spv");
    machine.assert_valid_spirv("k.spv");
    machine.write("new.cl", "kernel void k(global int *o) { o[0] = sub_group_elect(); }");
    machine.compiled("new.cl --emit spirv --cl-std CL2.0 -o new.spv");
    machine.assert_valid_spirv("new.spv");
}

#[test]
fn clang_emits_spir_ir_and_assembly() {
    let machine = with_kernel(Machine::without_drivers());
    for (bits, triple) in [("32", "spir"), ("64", "spir64")] {
        machine.compiled(&format!("k.cl --emit spir --bits {bits} -o k.bc"));
        let mut reader = machine.command("clang-19");
        reader.args([&format!("--target={triple}"), "-Werror", "-S", "-emit-llvm", "k.bc"]);
        assert!(reader.status().unwrap().success() && machine.bytes("k.bc").starts_with(b"BC"));
    }
    for (arguments, says) in [
        ("llvm-ir -b -cl-nv-verbose", "spir_kernel void @fill("),
        ("llvm-ir --compiler clang-15", "clang version 15"),
        ("asm", ".entry fill("),
        ("asm --target sm_80", ".target sm_80"),
        ("asm --target gfx1030", "amdgcn-amd-amdhsa--gfx1030"),
    ] {
        assert_says(machine.compiled(&format!("k.cl -o - --emit {arguments}")), says);
    }
}

#[test]
fn ocloc_emits_a_binary_and_spirv() {
    let machine = with_kernel(Machine::without_drivers());
    machine.compiled("k.cl --compiler ocloc --emit binary -b -cl-mad-enable -o k.bin");
    assert!(machine.bytes("k.bin").starts_with(b"\x7fELF"));
    machine.compiled("k.cl --compiler ocloc --emit spirv -o k.spv");
    machine.assert_valid_spirv("k.spv");
    assert_eq!(fs::read_dir(machine.root()).unwrap().count(), 3);
}

#[test]
fn every_compilers_error_is_on_the_users_line_and_the_old_output_stays() {
    let machine = Machine::with_pocl();
    let name = "-it's a \"k\" $HOME ${file}.cl";
    machine.write(name, format!("#include \"n.h\"\n{KERNEL}"));
    machine.write("my inc/n.h", "// é\nconstant int n = N + nope;\n");
    machine.write("opencl.json", r#"{ "configurations": [{ "options": ["-Imy inc", "-DN=1"] }] }"#);
    machine.write("out", "old");
    for (compiler, emit) in [("driver", "binary"), ("clang", "spirv"), ("ocloc", "binary")] {
        let (status, _, error) =
            machine.run(&["compile", "--compiler", compiler, "--emit", emit, "-oout", "--", name]);
        assert_eq!(status, 1, "{error}");
        assert_says(&error, "my café/my inc/n.h:2:22: error: use of undeclared identifier 'nope'");
        assert_says(&error, &format!("{name}:1:10: note: included from here"));
        assert_eq!(machine.bytes("out"), b"old");
    }
}

#[test]
fn a_function_that_is_never_defined_is_the_kernels_fault() {
    let machine = Machine::with_pocl();
    machine.write("k.cl", "int absent(int);\nkernel void k(global int *o) { *o = absent(1); }");
    let (status, _, error) = machine.compile("k.cl --emit binary -o out");
    assert_eq!(status, 1, "{error}");
    assert_says(error, "k.cl:1:5: error:");
}

#[test]
fn the_build_context_is_the_editors() {
    let machine = Machine::without_drivers();
    machine.write("k.cl", "kernel void k(global real *o) { o[0] = FLAG + __OPENCL_VERSION__; }");
    machine.write("types.cl", "typedef REAL real;");
    machine.write("compile_flags.txt", "-DFLAG=7\n");
    let configuration = |name| json!({ "name": name, "options": [format!("-DREAL={name}")], "prelude": ["types.cl"] });
    let configurations = [configuration("short"), configuration("long")];
    machine.write("opencl.json", json!({ "configurations": configurations }).to_string());
    assert_says(machine.compiled("k.cl --emit llvm-ir -o -"), "store i16 127");
    let line = "k.cl --emit llvm-ir -o - --cl-std CL3.0 --configuration";
    assert_says(machine.compiled(&format!("{line} long")), "store i64 307");
    machine.refused(&format!("{line} half"), "These are for it: short, long.");
    machine.refused("k.cl --emit spir -o types.cl", "is an input of this build");
    machine.refused("k.cl --emit spir -o ./k.cl", "is an input of this build");
    machine.write("opencl.json", "{\n\"configurations\": 3 }");
    machine.refused("k.cl --emit llvm-ir -o -", "opencl.json:2:19: error:");
}

#[test]
fn a_kernel_sees_its_own_lines_and_name() {
    let machine = Machine::without_drivers();
    machine.write("h.h", "\n\nconstant int in_header = __LINE__;\n");
    machine.write(
        "k.cl",
        "#include \"h.h\"\nconstant int after = __LINE__;\n#if 0\n#include \"h.h\"\n#endif\n\
         constant int last = __LINE__;\nconstant char name[] = __FILE__;\n",
    );
    let output = machine.compiled("k.cl --emit llvm-ir -b -DA -o -");
    for (name, value) in [("in_header", "i32 3"), ("after", "i32 2"), ("last", "i32 6")] {
        let line = output.lines().find(|it| it.starts_with(&format!("@{name}"))).unwrap();
        assert_says(line, &format!("{value},"));
    }
    assert_says(output, "/k.cl\\00");
}

#[test]
fn what_is_not_the_kernels_fault_is_status_2() {
    let machine = with_kernel(Machine::with_pocl());
    for (arguments, says) in [
        ("--emit spir --cl-std CL9", "invalid value 'CL9'"),
        ("--emit asm --target gfx1", "gfx1"),
        ("--emit asm --target spir64", "has no assembly"),
        ("--emit spirv --target sm_80", "Leave the target out"),
        ("--emit spir --bits 16", "32 or 64"),
        ("--emit binary -b -nonsense", "-nonsense"),
        ("--emit binary --device-id 7", "no usable device has the ID 7"),
        ("--emit binary --compiler ocloc --target zz", "device zz"),
        ("--emit asm --compiler ocloc", "It emits binary, spirv, spirv-text."),
        ("--emit asm --compiler gcc", "not a known compiler"),
    ] {
        machine.refused(&format!("k.cl -o out {arguments}"), says);
    }
    machine.refused("absent.cl --emit spir -o out", "cannot read absent.cl");
    machine.refused("k.cl --emit spir -o k.cl/out", "cannot write");
    assert!(!machine.root().join("out").exists());
}

#[test]
fn a_missing_tool_is_named_with_how_to_get_it() {
    let machine = with_kernel(Machine::without_drivers().with_only(&[]));
    machine.refused("k.cl --emit spir -o out", "clang was not found. Install clang");
    machine.refused("k.cl --emit binary --compiler ocloc -o out", "intel-opencl-icd");
    machine.refused("k.cl --emit binary --compiler ioc64 -o out", "Intel SDK");
    machine.refused("k.cl --emit binary -o out", "driver");
    let machine = Machine::without_drivers().with_only(&["clang-19", "llvm-spirv-15"]);
    with_kernel(machine).refused("k.cl --emit spirv -o out", "llvm-spirv-19 was not found.");
}

#[test]
fn the_output_is_written_through_a_link_and_keeps_its_mode() {
    let machine = with_kernel(Machine::without_drivers());
    machine.write("real.ll", "old");
    let (real, link) = (machine.root().join("real.ll"), machine.root().join("link.ll"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    machine.compiled("k.cl --emit llvm-ir -o link.ll");
    assert!(link.is_symlink() && machine.bytes("real.ll").starts_with(b"; ModuleID"));
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

/// Neither can be had on Linux. The stand-in gives its arguments as its output.
#[test]
fn the_command_lines_of_ioc_and_openclc() {
    let machine = with_kernel(Machine::without_drivers().with_only(&[]));
    for name in ["ioc64", "ioc32", "openclc"] {
        machine.install_script(name, r#"printf '[%s]' "$@" > output"#);
    }
    let check = |arguments: &str, expected: &str| {
        assert_eq!(machine.compiled(&format!("k.cl -o - --compiler {arguments}")), expected);
    };
    check("ioc64 --emit binary", "[-cmd=build][-device=cpu][-input=k.flat.cl][-ir=output]");
    check(
        "ioc32 --emit spirv --bits 32 --target gpu --cl-std CL2.0 -b -w",
        "[-cmd=build][-device=gpu][-input=k.flat.cl][-spirv32=output][-bo=-cl-std=CL2.0 -w]",
    );
    check("ioc64 --emit llvm-ir", "[-cmd=build][-device=cpu][-input=k.flat.cl][-llvm=output]");
    check("openclc --emit binary", "[-emit-llvm][-c][-arch][gpu_64][k.flat.cl][-o][output]");
    check(
        "openclc --emit binary --target i386 -b -w",
        "[-emit-llvm][-c][-arch][i386][-w][k.flat.cl][-o][output]",
    );
    machine.install_script("openclc", "echo 'openclc: error: bad architecture'; exit 1");
    machine.refused("k.cl -o - --compiler openclc --emit binary", "bad architecture");
}

#[test]
fn a_compiler_that_hangs_is_stopped_by_its_deadline_or_by_cancelling() {
    let machine = with_kernel(Machine::without_drivers().with_only(&["sleep"]));
    machine.install_script("clang", r#"echo "$$ 0" >> "$TEST_DRIVER_JOURNAL"; exec sleep 600"#);
    machine.refused("k.cl --emit spir --timeout 1 -o out", "clang did not finish in 1 s");

    let mut editor = Editor::start(&machine, json!({ "buildTimeout": 600 }));
    let before = machine.journal().len();
    let params = json!({ "uri": editor.uri("k.cl"), "emit": "spir" });
    editor
        .send(json!({ "jsonrpc": "2.0", "id": "c", "method": "opencl/compile", "params": params }));
    wait_until("clang started", || machine.journal().len() > before);
    editor.notify("$/cancelRequest", json!({ "id": "c" }));
    wait_until("clang ended", || machine.journal().iter().all(|(pid, _)| !is_running(*pid)));
}

#[test]
fn the_editor_compiles_unsaved_text_once_it_is_trusted() {
    let machine = with_kernel(Machine::with_pocl().with_only(&["clang-19"]));
    let mut editor = Editor::start(&machine, json!({ "trusted": false }));
    editor.open("k.cl", &KERNEL.replace("fill", "NAME"));
    let params = json!({ "uri": editor.uri("k.cl"), "emit": "asm" });
    assert_says(&editor.request("opencl/compile", params.clone())["messages"], "trust");
    assert_eq!(editor.request("opencl/recipes", json!({}))["files"], json!([]));

    editor.configure(json!({ "buildOptions": ["-DNAME=unsaved"], "trusted": true }));
    assert_says(&editor.request("opencl/compile", params)["text"], ".entry unsaved(");
    let recipes = editor.request("opencl/recipes", json!({}));
    assert_eq!(recipes["files"][0], json!({ "compiler": "driver", "emit": "binary" }));
    assert_eq!(recipes["files"][1], json!({ "compiler": "clang", "emit": "spir" }));
    assert_eq!(recipes["views"][1]["missing"], "llvm-spirv");
}
