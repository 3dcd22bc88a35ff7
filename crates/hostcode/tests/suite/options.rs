//! The options and preludes that kernels take from their hosts.

use crate::fixture::{Fixture, check};

const KERNEL: &str = "
//- include/twice.h
#define TWICE(x) (2 * (x))
//- k.cl
#include <twice.h>
kernel void k(global REAL *v) { v[get_global_linear_id()] = TWICE(WIDTH); }
";

/// The host gives [`KERNEL`] all that it needs.
#[track_caller]
fn check_options(host: &str) {
    let fixture = Fixture::new(&format!("{KERNEL}{host}"));
    fixture.check();
    let unit = fixture.unit("k.cl");
    let options = &unit.context.options;
    let mut macros = Vec::from_iter(options.macros.iter().map(ToString::to_string));
    macros.sort();
    assert_eq!(macros, ["-DREAL=double", "-DWIDTH=16"]);
    assert_eq!(options.standard.as_deref(), Some("CL2.0"));
    assert!(options.include_dirs.iter().any(|it| it.ends_with("include")));
}

#[test]
fn options_in_c() {
    let host = |statements: &str| {
        check_options(&format!(
            r#"//- main.c
#include <CL/cl.h>
#define WIDTH 16
#define TEXT(x) #x
#define VALUE(x) TEXT(x)
void build(cl_context context) {{
    const char *source = read_file("k.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    {statements}
    clBuildProgram(program, 0, NULL, options, NULL, NULL);
}}"#
        ));
    };
    host(
        r#"const char *options = "-D REAL=double -DWIDTH=" VALUE(WIDTH) " -I ./include -cl-std=CL2.0";"#,
    );
    host(
        r#"char options[99]; snprintf(options, 99, "-DREAL=%s -DWIDTH=%u -Iinclude -cl-std=CL2.0", "double", WIDTH);"#,
    );
    host(
        r#"char options[99] = "-cl-std=CL2.0 "; strcat(options, "-DREAL=double -I\"include\"");
        sprintf(options + strlen(options), " -DWIDTH=%d", 4 * 4);"#,
    );
}

#[test]
fn options_in_cpp() {
    let host = |statements: &str| {
        check_options(&format!(
            r#"//- main.cpp
#include <CL/opencl.hpp>
constexpr int width = 16;
static std::string define(const std::string &name, const std::string &value) {{ return " -D" + name + "=" + value; }}
void build(cl::Context &context) {{
    std::ifstream file("k.cl");
    std::stringstream text;
    text << file.rdbuf();
    cl::Program program(context, text.str());
    {statements}
}}"#
        ));
    };
    host(
        r#"std::ostringstream options; options << "-DREAL=double" << " -DWIDTH=" << width;
        options << " -Iinclude -cl-std=CL2.0"; program.build(options.str().c_str());"#,
    );
    host(
        r#"std::string options = "-cl-std=CL2.0 -I include"; options += define("REAL", "double");
        options.append(define("WIDTH", std::to_string(width))); program.build({device}, options.c_str());"#,
    );
    host(
        r#"program.build(std::format("-DREAL={} -DWIDTH={} -Iinclude -cl-std=CL2.0", "double", width).c_str());"#,
    );
}

#[test]
fn options_in_python() {
    let host = |options: &str| {
        check_options(&format!(
            r#"//- main.py
import pyopencl as cl
WIDTH = 16
def build(context):
    real = "double"
    return cl.Program(context, open("k.cl").read()).build({options})"#
        ));
    };
    host(r#"options=[f"-DREAL={real}", "-D", f"WIDTH={WIDTH}", "-I", "include", "-cl-std=CL2.0"]"#);
    host(r#""-DREAL=%s -DWIDTH=%d -Iinclude -cl-std=CL2.0" % (real, WIDTH)"#);
    host(r#"" ".join(["-DREAL=" + real, "-DWIDTH={}".format(WIDTH), "-Iinclude -cl-std=CL2.0"])"#);
}

#[test]
fn options_in_rust_and_java() {
    check_options(
        r#"//- main.rs
use opencl3::program::Program;
const WIDTH: usize = 16;
fn build(context: &Context) {
    let options = format!("-DREAL=double -DWIDTH={WIDTH} -I {} -cl-std=CL2.0", "include");
    Program::create_and_build_from_source(context, include_str!("k.cl"), &options).unwrap();
}"#,
    );
    check_options(
        r#"//- Main.java
class Main {
    static final int WIDTH = 16;
    void build() {
        long program = clCreateProgramWithSource(context, readFile("k.cl"), null);
        clBuildProgram(program, device, "-DREAL=double -DWIDTH=" + WIDTH + " -Iinclude -cl-std=CL2.0", null, 0);
    }
}"#,
    );
}

#[test]
fn an_unknown_value_is_not_blamed_and_a_typo_still_is() {
    check(
        r#"
//- k.cl
kernel void k(global ELEMENT *v, global float *out) {
    local ELEMENT tile[TILE][TILE + 1];
    tile[3][TILE] = v[0];
#if MODE == 1
    out[0] = OPERATION(v[1].x);
#elif MODE == 2
    out[0] = 0;
#else
#error "No such mode"
#endif
    out[1] = TILES; //~ unknown-name: TILES
    out[2] = tlie[0][0]; //~ unknown-name: tlie
}
//- main.c
#include <CL/cl.h>
void build(cl_context context, const char *type, const char *operation, int tile, int mode) {
    char options[99];
    const char *source = read_file("k.cl");
    sprintf(options, "-DELEMENT=%s -DOPERATION=%s -DTILE=%d -DMODE=%d", type, operation, tile, mode);
    clBuildProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL), 0, NULL, options, NULL, NULL);
}
"#,
    );
}

#[test]
fn a_projects_own_helper_supplies_names() {
    check(
        r#"
//- k.cl
kernel void k(global float *v) {
    v[0] = GAIN * RADIUS;
    v[1] = OFFSET; //~ unknown-name
}
//- main.cpp
#include <CL/cl.h>
#include <engine/kernel_builder.h>
void build(engine::KernelBuilder &builder, int radius) {
    builder.Define("GAIN", 2.0f);
    builder.AddDefine("RADIUS", radius);
    builder.Log("OFFSET", 1);
    builder.Compile("k.cl");
}
"#,
    );
}

const PARTS: &str = "
//- kernels/common.cl
typedef float real;
real twice(real x) { return 2 * x; }
//- kernels/k.cl
kernel void k(global real *v) {
    v[0] = twice(SIZE);
    v[1] = thrice(1); //~ unknown-name
}
";

#[test]
fn what_is_joined_in_front_is_the_prelude() {
    for host in [
        r##"//- main.c
#include <CL/cl.h>
void build(cl_context context) {
    const char *sources[] = { "#define SIZE 4\n", read_file("kernels/common.cl"), read_file("kernels/k.cl") };
    clCreateProgramWithSource(context, 3, sources, NULL, NULL);
}"##,
        r##"//- main.cpp
#include <CL/opencl.hpp>
void build(cl::Context &context, const std::string &folder) {
    cl::Program::Sources sources;
    sources.push_back("#define SIZE 4\n");
    sources.push_back(load(folder + "/common.cl"));
    sources.push_back(load(folder + "/k.cl"));
    cl::Program(context, sources).build();
}"##,
        r##"//- main.py
import os, pyopencl as cl
def build(context, size):
    source = f"#define SIZE {size}\n"
    for name in ["common.cl", "k.cl"]:
        source += open(os.path.join("kernels", name)).read()
    return cl.Program(context, source).build()"##,
        r##"//- main.c
#include <CL/cl.h>
const char *source = "#define SIZE 4\n#include \"kernels/common.cl\"\n#include \"kernels/k.cl\"\n";
void build(cl_context context) { clCreateProgramWithSource(context, 1, &source, NULL, NULL); }"##,
    ] {
        let fixture = Fixture::new(&format!("{PARTS}{host}"));
        fixture.check();
        assert!(fixture.unit("kernels/k.cl").context.options.prelude[0].ends_with("common.cl"));
    }
}

#[test]
fn opencl_json_outranks_the_host_and_can_turn_it_off() {
    let host = r#"//- k.cl
kernel void k(global float *v) { v[0] = A + B; }
//- main.py
import pyopencl as cl
cl.Program(context, open("k.cl").read()).build("-DA=1 -DB=2")
"#;
    let macros = |configuration: &str| {
        let manifest = format!(
            "//- opencl.json\n{{ \"configurations\": [{{ \"name\": \"a\", {configuration} }}] }}\n"
        );
        let unit = Fixture::new(&(manifest + host)).unit("k.cl");
        Vec::from_iter(unit.context.options.macros.iter().map(ToString::to_string))
    };
    assert_eq!(macros(r#""options": ["-DB=3"]"#), ["-DA=1", "-DB=3"]);
    assert_eq!(macros(r#""options": ["-DB=3"], "infer": false"#), ["-DB=3"]);
}

#[test]
fn no_option_that_loads_code_or_leaves_the_workspace_is_taken() {
    let fixture = Fixture::new(
        r#"//- k.cl
kernel void k(global float *v) { v[0] = A; }
//- main.py
import pyopencl as cl
cl.Program(context, open("k.cl").read()).build("-DA=1 -Xclang -load -Xclang a.so -fplugin=a.so -I/etc -I.. -o out -cl-fast-relaxed-math")
"#,
    );
    let unit = fixture.unit("k.cl");
    assert_eq!(unit.context.options.other, ["-cl-fast-relaxed-math"]);
    assert!(unit.context.inference.as_ref().unwrap().include_dirs.is_empty());
}
