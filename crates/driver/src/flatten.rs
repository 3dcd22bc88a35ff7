//! Writes a kernel, its headers and its `-D` options into one text for the driver.
//!
//! Drivers disagree on `#line`, on quoting in `-I` and `-D`, and on the main file's name, and none
//! can see an unsaved header. So the driver gets a text that needs none of these, and we keep the
//! map back. Conditionals are left to the driver, which alone knows its predefined macros: every
//! include that can be found is written out, in whatever branch it stands, and one that cannot be
//! found stays as it is, for the driver to report if its branch is taken.

mod compiler_macros;
mod map;
mod numbered;
mod scan;
mod search_dir;
#[cfg(test)]
mod tests;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use base::Permit;
pub use map::FlatSource;
use map::Segment;
pub(crate) use map::{Locator, Origin};
use project::{BuildOptions, FileRange, ReadError, Reader, SourceFile};
use rustc_hash::FxHashMap;
use scan::{Conditional, Directive, Scan};
use search_dir::SearchDir;

/// Past this size or include depth, includes are left to the driver.
const MAX_SIZE: usize = 64 << 20;
const MAX_DEPTH: usize = 64;

/// The files that includes such as `#include PATH(x.h)` lead to, as a preprocessor found them.
#[derive(Debug, Clone, Default)]
pub struct ComputedIncludes(Vec<(FileRange, PathBuf)>);

impl ComputedIncludes {
    /// `at` is any part of the directive.
    pub fn insert(&mut self, at: FileRange, target: PathBuf) {
        self.0.push((at, target));
    }

    /// `None` too for a directive that leads to different files at different times.
    fn target(&self, directive: &FileRange) -> Option<&Path> {
        let is_inside =
            |at: &FileRange| at.file == directive.file && directive.range.contains(&at.range.start);
        let mut targets = self.0.iter().filter(|(at, _)| is_inside(at)).map(|(_, it)| it);
        let first = targets.next()?;
        targets.all(|it| it == first).then_some(first)
    }
}

/// Like [`flatten`], for a kernel that is a string in a host program.
pub(crate) fn flatten_string(
    permit: Permit,
    host: &Arc<SourceFile>,
    string: &host::Text,
    options: &BuildOptions,
    reader: &Reader<'_>,
) -> FlatSource {
    let kernel = Arc::new(host.with_text(string));
    let source = flatten(permit, &kernel, options, &ComputedIncludes::default(), reader);
    FlatSource { host: Some((host.clone(), string.clone())), ..source }
}

pub fn flatten(
    permit: Permit,
    kernel: &Arc<SourceFile>,
    options: &BuildOptions,
    computed: &ComputedIncludes,
    reader: &Reader<'_>,
) -> FlatSource {
    let out = FlatSource {
        permit,
        kernel: kernel.clone(),
        host: None,
        options: options.clone(),
        text: String::new(),
        segments: Vec::new(),
        search_dirs: Vec::new(),
        files: reader.files().clone(),
    };
    let mut flattener = Flattener {
        out,
        computed,
        reader,
        headers: FxHashMap::default(),
        stack: Vec::new(),
        branches: Vec::new(),
        branch_count: 0,
        definers: FxHashMap::default(),
    };
    let top = FileRange::top(kernel);
    for option in &options.macros {
        let define = option.value.iter().map(|it| format!("#define {} {it}\n", option.head));
        let text = format!("#undef {}\n{}", option.name(), define.collect::<String>());
        let origin = Origin { option: Some(option.to_string()), ..Origin::at(top.clone()) };
        flattener.write(&text, origin);
        flattener.definers.insert(option.name().to_owned(), None);
    }
    for path in &options.prelude {
        flattener.include(path, reader.read(path), Origin::at(top.clone()));
    }
    flattener.file(kernel, None);
    flattener.out
}

struct Flattener<'a> {
    out: FlatSource,
    computed: &'a ComputedIncludes,
    reader: &'a Reader<'a>,
    /// The files that were scanned, by their identity.
    headers: FxHashMap<PathBuf, Header>,
    /// The files being written, outermost first.
    stack: Vec<Arc<SourceFile>>,
    /// A number for each conditional branch around the end of the text, outermost first.
    branches: Vec<u32>,
    branch_count: u32,
    /// For each macro, the one header that sets it; `None` if several do, or it is ever undefined.
    definers: FxHashMap<String, Option<usize>>,
}

struct Header {
    number: usize,
    /// The file's text, less any `R"(` and `)"` around it.
    code: Arc<str>,
    scan: Rc<Scan>,
    /// The branches around each earlier copy.
    copies: Vec<Vec<u32>>,
}

/// The state of one file being flattened: how much of it is written, and its open conditionals.
struct Frame<'a> {
    file: &'a Arc<SourceFile>,
    code: &'a str,
    number: usize,
    included_at: Option<FileRange>,
    written: usize,
    open: Vec<Range<usize>>,
}

impl Frame<'_> {
    fn origin(&self, range: Range<usize>) -> Origin {
        let place = FileRange { file: self.file.clone(), range };
        Origin { place, included_at: self.included_at.clone(), option: None }
    }
}

impl Flattener<'_> {
    fn file(&mut self, file: &Arc<SourceFile>, included_at: Option<FileRange>) {
        let count = self.headers.len();
        let header = self.headers.entry(file.identity().to_owned()).or_insert_with(|| {
            let code = host::unwrap(file.text()).map_or_else(|| file.text().clone(), Arc::from);
            Header { number: count, scan: Rc::new(Scan::new(&code)), code, copies: Vec::new() }
        });
        let (number, text, scan) = (header.number, header.code.clone(), header.scan.clone());
        let is_header = included_at.is_some();

        // A second copy of a guarded header is left out where the driver would surely skip it:
        // else headers that include each other would grow the text exponentially.
        let is_ours = |name: &&str| self.definers.get(*name).is_none_or(|it| *it == Some(number));
        let is_guarded = scan.guard().filter(is_ours).is_some();
        let mut before_branches =
            scan.directives.iter().take_while(|it| it.conditional().is_none());
        let is_single = is_guarded || before_branches.any(Directive::is_pragma_once);
        if is_header && is_single && header.copies.iter().any(|it| self.branches.starts_with(it)) {
            return;
        }
        header.copies.push(self.branches.clone());

        let mut frame =
            Frame { file, code: &text, number, included_at, written: 0, open: Vec::new() };
        let needs_guard = is_header && scan.directives.iter().any(Directive::is_pragma_once);
        if needs_guard {
            self.write(&format!("#ifndef {}", once_macro(number)), frame.origin(0..0));
        }
        self.stack.push(file.clone());
        let depth = self.branches.len();
        for directive in &scan.directives {
            self.directive(&mut frame, directive, is_guarded);
        }
        self.branches.truncate(depth);
        self.stack.pop();

        if !is_header {
            // Even an empty kernel needs a segment, and a driver a line.
            self.copy_until(&mut frame, text.len());
            self.out.text.push('\n');
            return;
        }
        // What a header leaves open must not swallow the rest of the kernel.
        self.copy_until(&mut frame, scan.open_comment.unwrap_or(text.len()));
        while let Some(range) = frame.open.pop() {
            self.write("#endif\n#error unterminated conditional directive", frame.origin(range));
        }
        if let Some(start) = scan.open_comment {
            self.write("#error this comment is never closed", frame.origin(start..start + 2));
        }
        self.write(if needs_guard { "#endif" } else { "" }, frame.origin(text.len()..text.len()));
    }

    fn directive(&mut self, frame: &mut Frame<'_>, directive: &Directive, is_guarded: bool) {
        if let Some(role) = directive.conditional() {
            return self.conditional(frame, directive, role, is_guarded);
        }
        match directive.name.as_str() {
            "include" => self.include_directive(frame, directive),
            "define" | "undef" => {
                let definer = (directive.name == "define").then_some(frame.number);
                let known =
                    self.definers.entry(directive.macro_name().to_owned()).or_insert(definer);
                if *known != definer {
                    *known = None;
                }
            }
            _ if directive.is_pragma_once() => {
                self.replace(frame, directive, &format!("#define {}", once_macro(frame.number)));
            }
            _ if directive.sets_line() => self.replace(frame, directive, ""),
            _ => {}
        }
    }

    fn conditional(
        &mut self,
        frame: &mut Frame<'_>,
        directive: &Directive,
        role: Conditional,
        is_guarded: bool,
    ) {
        if role == Conditional::Open {
            frame.open.push(directive.range.clone());
        } else if frame.open.is_empty() {
            let error = format!("#error #{} without #if", directive.name);
            return self.replace(frame, directive, &error);
        }
        // A guard is no real branch: whenever it is passed over, an earlier copy was taken.
        if !(is_guarded && frame.open.len() == 1) {
            if role != Conditional::Open {
                self.branches.pop();
            }
            if role != Conditional::Close {
                self.branch_count += 1;
                self.branches.push(self.branch_count);
            }
        }
        if role == Conditional::Close {
            frame.open.pop();
        }
        if directive.operand.contains("__has_include") {
            let condition = self.answer_has_include(frame.file, &directive.operand);
            if condition != directive.operand {
                self.replace(frame, directive, &format!("#{} {condition}", directive.name));
            }
        }
    }

    /// Replaces each `__has_include` of a file that we can find by 1.
    fn answer_has_include(&self, file: &SourceFile, condition: &str) -> String {
        let mut parts = condition.split("__has_include");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |result, part| {
            let call = part.trim_start().strip_prefix('(').and_then(|it| it.split_once(')'));
            match call.filter(|(operand, _)| self.search(file, operand.trim()).is_some()) {
                Some((_, rest)) => format!("{result}1{rest}"),
                None => format!("{result}__has_include{part}"),
            }
        })
    }

    fn include_directive(&mut self, frame: &mut Frame<'_>, directive: &Directive) {
        let text = &frame.code[directive.range.clone()];
        let found = if directive.operand.starts_with(['"', '<']) {
            self.search(frame.file, &directive.operand)
        } else {
            let target = self.computed.target(&frame.origin(directive.range.clone()).place);
            if target.is_none() {
                self.leave_to_driver(frame.file);
            }
            target.map(|it| (it.to_owned(), self.reader.read(it)))
        };
        let Some((path, file)) = found else { return };
        self.replace(frame, directive, "");
        // The operand, unless a comment or a splice is in it.
        let (skip, length) = match text.rfind(&directive.operand) {
            Some(skip) => (skip, directive.operand.len()),
            None => (0, text.len()),
        };
        let start = directive.range.start + skip;
        self.include(&path, file, frame.origin(start..start + length));
    }

    fn include(&mut self, path: &Path, file: Result<Arc<SourceFile>, ReadError>, at: Origin) {
        let file = match file {
            Ok(file) => file,
            Err(error) => {
                let message = format!("cannot read {}: {error}", path.display());
                return self.write(&format!("#error {}", message.replace('\n', " ")), at);
            }
        };
        // Only the driver can tell where a file that includes itself stops.
        let is_endless = self.stack.iter().filter(|it| **it == file).count() > 2;
        if is_endless || self.stack.len() > MAX_DEPTH || self.out.text.len() > MAX_SIZE {
            self.leave_to_driver(&file);
            return self.write(&format!("#include \"{}\"", file.path().display()), at);
        }
        self.file(&file, Some(at.included_at.unwrap_or(at.place)));
    }

    /// Looks for the file that `"name"` or `<name>` means.
    fn search(
        &self,
        from: &SourceFile,
        operand: &str,
    ) -> Option<(PathBuf, Result<Arc<SourceFile>, ReadError>)> {
        let (beside, name) = match operand.strip_prefix('"') {
            Some(rest) => (Some(from.directory()), rest.split_once('"')?.0),
            None => (None, operand.strip_prefix('<')?.split_once('>')?.0),
        };
        let dirs = beside.into_iter().chain(self.out.options.include_dirs.iter().map(|it| &**it));
        let results = dirs.map(|it| it.join(name)).map(|path| (self.reader.read(&path), path));
        results.map(|(file, path)| (path, file)).find(|(_, it)| *it != Err(ReadError::NotFound))
    }

    fn leave_to_driver(&mut self, file: &SourceFile) {
        let out = &mut self.out;
        for dir in
            [file.directory()].into_iter().chain(out.options.include_dirs.iter().map(|it| &**it))
        {
            if !out.search_dirs.iter().any(|it| it.path == dir) {
                out.search_dirs.push(SearchDir::new(dir));
            }
        }
    }

    fn replace(&mut self, frame: &mut Frame<'_>, directive: &Directive, text: &str) {
        self.copy_until(frame, directive.range.start);
        frame.written = directive.range.end;
        self.write(text, frame.origin(directive.range.clone()));
    }

    fn copy_until(&mut self, frame: &mut Frame<'_>, end: usize) {
        let range = frame.written..end.max(frame.written);
        let start = self.out.text.len();
        // Drivers stop reading at a NUL; to a compiler it is white space.
        self.out.text.push_str(&frame.code[range.clone()].replace('\0', " "));
        frame.written = range.end;
        self.out.segments.push(Segment { start, origin: frame.origin(range), is_copy: true });
    }

    /// Writes lines of our own. Two line breaks end whatever came before, even after a backslash.
    fn write(&mut self, lines: &str, origin: Origin) {
        self.out.text.push_str("\n\n");
        self.out.segments.push(Segment { start: self.out.text.len(), origin, is_copy: false });
        self.out.text.push_str(lines);
        self.out.text.push('\n');
    }
}

fn once_macro(number: usize) -> String {
    format!("OPENCL_PRAGMA_ONCE_{number}")
}
