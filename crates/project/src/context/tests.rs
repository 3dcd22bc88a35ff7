use super::*;
use crate::Files;

/// Unsaved files below a folder that does not exist.
#[derive(Default)]
struct Fixture {
    project: Project,
    files: Files,
}

impl Fixture {
    fn new(folders: &[(&str, Option<&str>)], options: &str) -> Fixture {
        let folders = folders.iter().map(|(path, options)| Folder {
            name: path.rsplit('/').next().unwrap().to_owned(),
            path: path.into(),
            options: options.map(|it| vec![it.to_owned()]),
        });
        let options = vec![options.to_owned()];
        let project = Project { folders: folders.collect(), options, ..Project::default() };
        Fixture { project, ..Fixture::default() }
    }

    fn write(&mut self, path: &str, text: &str) {
        self.files.set_buffer(Arc::new(SourceFile::new(path.into(), text)));
    }

    fn context(&self, file: &str) -> BuildContext {
        let file = Arc::new(SourceFile::new(file.into(), ""));
        self.project.context(&file, &Choice::default(), &self.files.reader())
    }

    fn arguments(&self, file: &str) -> String {
        self.context(file).options.to_arguments().join(" ")
    }
}

#[test]
fn variables_and_relative_paths_follow_the_files_folder() {
    let options = "-I${workspaceFolder}/a -Ib -I${workspaceFolder:one} -I${fileDirname}";
    let context =
        Fixture::new(&[("/one", None), ("/t -w", None)], options).context("/t -w/src/k.cl");
    assert_eq!(context.options.to_arguments(), ["-I/t -w/a", "-I/t -w/b", "-I/one", "-I/t -w/src"]);
}

#[test]
fn the_innermost_folders_options_replace_the_windows() {
    let fixture = Fixture::new(&[("/a", Some("-DOUTER")), ("/a/b", Some("-DINNER"))], "-DALL");
    assert_eq!(fixture.arguments("/a/b/k.cl"), "-DINNER=1 -I/a/b");
    assert_eq!(fixture.arguments("/c/k.cl"), "-DALL=1 -I/c");
}

#[test]
fn a_lone_file_is_its_own_workspace() {
    assert_eq!(Fixture::new(&[], "-Iinc").arguments("/lone/k.cl"), "-I/lone/inc -I/lone");
}

#[test]
fn an_unknown_variable_is_named() {
    let context = Fixture::new(&[], "-I${worksapceFolder} -DA").context("/k.cl");
    assert!(context.problems[0].message.starts_with("${worksapceFolder} in the build option"));
    assert_eq!(context.options.macros.len(), 1);
}

#[test]
fn the_later_source_of_options_wins() {
    let mut fixture = Fixture::new(&[("/p", None)], "-DB=setting -DC=setting");
    fixture.write("/p/compile_flags.txt", "-DA=flags\n-DB=flags\n");
    fixture
        .write("/p/k/opencl.json", r#"{ "configurations": [{ "options": ["-DC=json -Iinc"] }] }"#);
    assert_eq!(
        fixture.arguments("/p/k/x/k.cl"),
        "-DA=flags -DB=setting -DC=json -I/p/k/inc -I/p/k/x"
    );
}

#[test]
fn flags_that_only_clang_knows_are_left_out() {
    let mut fixture = Fixture::default();
    let flags = "-x\r\ncl\r\n-Xclang\r\n-cl-ext=+all\r\n--target=spir64\r\n-Wall\r\n\r\n-std=cl2.0\r\n-I\r\nmy inc\r\n\
                 -D S=\"a b\" \r\n-include\r\nopencl-c.h\r\n-cl-mad-enable\r\n-D1";
    fixture.write("/p/compile_flags.txt", flags);
    assert_eq!(
        fixture.arguments("/p/k.cl"),
        "-DS=\"a b\" -I/p/my inc -I/p -cl-std=CL2.0 -cl-mad-enable"
    );
    assert_eq!(fixture.context("/p/k.cl").problems[0].span.text(), "-D1");
}

const PRECISIONS: &str = r#"{ "configurations": [
    { "name": "other", "files": ["other/**"] },
    { "name": "single", "files": ["k/**"], "options": ["-DREAL=float"], "prelude": ["k/a.cl", "k/b.cl"] },
    { "name": "double", "files": ["k/**"], "options": ["-DREAL=double"] },
] }"#;

#[test]
fn the_first_match_is_the_default_and_the_user_can_switch() {
    let mut fixture = Fixture::default();
    fixture.write("/p/opencl.json", PRECISIONS);
    assert_eq!(fixture.context("/p/k/k.cl").configurations, ["single", "double"]);
    assert_eq!(fixture.context("/p/k/k.cl").configuration, Some((1, "single".to_owned())));
    fixture.project.preferred_configurations = vec!["other".to_owned(), "double".to_owned()];
    assert_eq!(fixture.arguments("/p/k/k.cl"), "-DREAL=double -I/p/k");
    assert_eq!(fixture.context("/p/k.cl").configuration, None);
}

#[test]
fn a_prelude_does_not_precede_itself_and_a_missing_one_is_marked() {
    let mut fixture = Fixture::default();
    fixture.write("/p/opencl.json", PRECISIONS);
    fixture.write("/p/k/b.cl", "");
    let context = fixture.context("/p/k/b.cl");
    assert_eq!(context.options.prelude, [Path::new("/p/k/a.cl")]);
    assert_eq!(context.problems[0].span.text(), "\"k/a.cl\"");
}

#[test]
fn the_last_good_state_stays_in_force() {
    let mut fixture = Fixture::default();
    fixture.write("/p/opencl.json", r#"{ "configurations": [{ "options": ["-DA"] }] }"#);
    let good = fixture.arguments("/p/k.cl");
    for broken in ["{ \"configurations\": [{\n", "{ \"configurations\":\n 3 }"] {
        fixture.write("/p/opencl.json", broken);
        assert_eq!(fixture.arguments("/p/k.cl"), good);
        assert_eq!(fixture.context("/p/k.cl").problems.len(), 1);
    }
}

#[test]
fn a_configuration_goes_before_the_one_that_it_extends() {
    let mut fixture = Fixture::default();
    fixture.write("/p/a.h", "");
    fixture.write(
        "/p/opencl.json",
        r#"{ "configurations": [
            { "name": "all", "options": ["-DA=1", "-DB=1"], "prelude": ["a.h"] },
            { "name": "unrelated" },
            { "name": "own", "extends": "all", "files": ["k.cl"], "options": ["-DB=2"] },
            { "name": "loop", "extends": "loop", "files": ["bad.cl"] },
        ] }"#,
    );
    assert_eq!(fixture.context("/p/k.cl").configurations, ["own", "all", "unrelated"]);
    assert_eq!(fixture.arguments("/p/k.cl"), "-DA=1 -DB=2 -I/p -include /p/a.h");
    assert_eq!(fixture.arguments("/p/other.cl"), "-DA=1 -DB=1 -I/p -include /p/a.h");
    fixture.project.preferred_configurations = vec!["loop".to_owned()];
    assert_eq!(fixture.context("/p/bad.cl").problems[0].span.text(), "\"loop\"");
}

#[test]
fn a_recorded_configuration_yields_only_to_one_that_names_the_file() {
    let mut fixture = Fixture::default();
    let recorded = r#"{ "version": 1, "runs": [],
        "configurations": [{ "name": "r", "files": ["k/a.cl", "k/b.cl"], "options": ["-I", "inc", "-DN=2"] }] }"#;
    fixture.write("/p/.opencl/recorded.json", recorded);
    assert_eq!(fixture.arguments("/p/k/a.cl"), "-DN=2 -I/p/inc -I/p/k");
    let written =
        r#"{ "configurations": [{ "files": ["b.cl"] }, { "options": ["-DN=1", "-DM"] }] }"#;
    fixture.write("/p/k/opencl.json", written);
    assert_eq!(fixture.arguments("/p/k/a.cl"), "-DM=1 -DN=2 -I/p/inc -I/p/k");
    assert_eq!(fixture.context("/p/k/b.cl").configurations, ["#1", "r", "#2"]);
}
