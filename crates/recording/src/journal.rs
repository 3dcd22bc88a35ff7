//! What the recorder wrote: the journals and timelines of all of a program's processes.

use std::{fs, io, path::Path};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::layout::{self, Slot};

/// All processes together. Kernels go by their index in `kernels`.
#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) has_seen_driver: bool,
    pub(crate) programs: Vec<Program>,
    pub(crate) builds: Vec<Build>,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) launches: Vec<Launch>,
    pub(crate) omissions: Vec<Omission>,
    pub(crate) failures: Vec<Failure>,
    /// The commands, as the recorder's layout describes them. One that was skipped has an estimate for its times.
    pub(crate) commands: Vec<Slot>,
    /// How many commands of each kind have an estimate.
    pub(crate) estimates: FxHashMap<u64, u64>,
    /// Whether some process made more commands than its timeline holds.
    pub(crate) is_timeline_cut: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Line {
    Program(Program),
    Build(Build),
    Kernel { number: usize, name: String, program: u64 },
    Launch(Launch),
    Outputs { kernel: usize, launch: u64, after: Vec<String> },
    Refused { kernel: usize, launch: u64 },
    Omitted(Omission),
    Failure(Failure),
    TimelineFull,
}

/// One source with one set of options.
#[derive(Deserialize)]
pub(crate) struct Program {
    pub(crate) key: u64,
    /// `None` for a binary.
    pub(crate) source: Option<String>,
    pub(crate) headers: Vec<Header>,
    pub(crate) options: String,
    /// The program's current folder at the build.
    pub(crate) folder: String,
}

#[derive(Deserialize)]
pub(crate) struct Header {
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Deserialize)]
pub(crate) struct Build {
    /// A [`Program::key`].
    pub(crate) program: u64,
    pub(crate) call: String,
    pub(crate) status: i32,
    pub(crate) device: String,
    pub(crate) log: String,
    /// In nanoseconds since 1970.
    pub(crate) began: u64,
    pub(crate) duration: u64,
}

#[derive(PartialEq)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    /// A [`Program::key`].
    pub(crate) program: u64,
}

/// A captured launch.
#[derive(Deserialize)]
pub(crate) struct Launch {
    pub(crate) kernel: usize,
    /// Which of the kernel's launches it is, from 1.
    pub(crate) launch: u64,
    pub(crate) device: String,
    pub(crate) offset: Vec<u64>,
    pub(crate) global: Vec<u64>,
    pub(crate) local: Vec<u64>,
    pub(crate) arguments: Vec<Argument>,
    /// The store's file for each memory.
    pub(crate) before: Vec<String>,
    /// `None` if the launch never ended.
    pub(crate) after: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum Argument {
    Unset,
    Value {
        bytes: Vec<u8>,
    },
    /// Local memory of this size, or a null buffer.
    NoValue {
        size: u64,
    },
    Buffer(Place),
    Image {
        #[serde(flatten)]
        place: Place,
        format: driver::ImageFormat,
        region: [u64; 3],
    },
    /// `offset` is where the argument points to, in an allocation of `size` bytes.
    Svm {
        memory: usize,
        offset: u64,
        size: u64,
    },
    /// A pointer that lies in no allocation of OpenCL's.
    HostPointer,
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// Where a buffer or an image lies.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Place {
    /// An index into [`Launch::before`].
    pub(crate) memory: usize,
    /// The handle of the buffer that it is a part of, or its own.
    pub(crate) root: u64,
    /// In bytes, as is `size`.
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

/// A launch that was asked for and not captured.
#[derive(Deserialize)]
pub(crate) struct Omission {
    pub(crate) kernel: usize,
    pub(crate) launch: u64,
    /// `None` if its data would have passed the cap.
    pub(crate) reason: Option<String>,
}

/// A call that failed, with those of its arguments that explain why.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Failure {
    pub(crate) call: String,
    pub(crate) status: i32,
    pub(crate) kernel: Option<usize>,
    /// The program and the name that `clCreateKernel` was given.
    pub(crate) program: Option<u64>,
    pub(crate) name: String,
    /// The index of an argument, and whether its value was a null pointer.
    pub(crate) index: Option<usize>,
    pub(crate) is_null: bool,
    /// The bytes of an argument, a new buffer or a transfer.
    pub(crate) size: Option<u64>,
    /// Where a transfer starts, in a buffer of `capacity` bytes.
    pub(crate) start: u64,
    pub(crate) capacity: u64,
    pub(crate) global: Vec<u64>,
    pub(crate) local: Vec<u64>,
    /// The indices of the arguments that were not set.
    pub(crate) unset: Vec<usize>,
    pub(crate) largest_group: u64,
}

impl Journal {
    pub(crate) fn read(folder: &Path) -> io::Result<Journal> {
        let has_seen_driver = folder.join(layout::DRIVER_SEEN_FILE).exists();
        let mut journal = Journal { has_seen_driver, ..Journal::default() };
        let mut paths: Vec<_> =
            fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<_>>()?;
        paths.sort();
        let mut processes: Vec<_> =
            paths.iter().filter_map(|it| it.extension().map(|_| it.with_extension(""))).collect();
        processes.dedup();
        for process in processes {
            // A process may have either file alone.
            let read = |extension| fs::read(process.with_extension(extension)).unwrap_or_default();
            let kernels = journal.add_lines(&read(layout::JOURNAL_EXTENSION));
            journal.add_commands(&read(layout::TIMELINE_EXTENSION), &kernels);
        }
        Ok(journal)
    }

    pub(crate) fn program_index(&self, key: u64) -> Option<usize> {
        self.programs.iter().position(|it| it.key == key)
    }

    pub(crate) fn builds_of(&self, program: &Program) -> impl Iterator<Item = &Build> {
        self.builds.iter().filter(|it| it.program == program.key)
    }

    /// Returns the index of each of the process's kernels, by its number there.
    fn add_lines(&mut self, lines: &[u8]) -> Vec<usize> {
        let (mut kernels, first_launch) = (Vec::new(), self.launches.len());
        // The last line is cut short if the process was killed while it wrote.
        for line in lines.split(|it| *it == b'\n').filter_map(|it| serde_json::from_slice(it).ok())
        {
            self.add_line(line, &mut kernels, first_launch);
        }
        kernels
    }

    /// `None` if the line names a kernel or a launch whose own line was lost.
    fn add_line(
        &mut self,
        line: Line,
        kernels: &mut Vec<usize>,
        first_launch: usize,
    ) -> Option<()> {
        let find = |launches: &[Launch], kernel: usize, number: u64| {
            let position = launches[first_launch..]
                .iter()
                .rposition(|it| (it.kernel, it.launch) == (kernel, number));
            position.map(|it| first_launch + it)
        };
        match line {
            Line::Program(program) if self.program_index(program.key).is_some() => {}
            Line::Program(program) => self.programs.push(program),
            Line::Build(build) => self.builds.push(build),
            Line::Kernel { number, name, program } => {
                let kernel = Kernel { name, program };
                let known = self.kernels.iter().position(|it| *it == kernel);
                (number == kernels.len())
                    .then(|| kernels.push(known.unwrap_or(self.kernels.len())))?;
                self.kernels.extend(known.is_none().then_some(kernel));
            }
            Line::Launch(launch) => {
                self.launches.push(Launch { kernel: *kernels.get(launch.kernel)?, ..launch })
            }
            Line::Outputs { kernel, launch, after } => {
                let index = find(&self.launches, *kernels.get(kernel)?, launch)?;
                self.launches[index].after = Some(after);
            }
            Line::Refused { kernel, launch } => {
                _ = self.launches.remove(find(&self.launches, *kernels.get(kernel)?, launch)?)
            }
            Line::Omitted(omission) => {
                let kernel = *kernels.get(omission.kernel)?;
                self.omissions.push(Omission { kernel, ..omission });
                // Its inputs may have been stored before its outputs passed the cap.
                self.launches.remove(find(&self.launches, kernel, omission.launch)?);
            }
            Line::Failure(failure) => {
                let kernel = failure.kernel.and_then(|it| kernels.get(it).copied());
                self.failures.push(Failure { kernel, ..failure });
            }
            Line::TimelineFull => self.is_timeline_cut = true,
        }
        Some(())
    }

    fn add_commands(&mut self, timeline: &[u8], kernels: &[usize]) {
        let command = |words: &[[u8; 8]; 4]| {
            let [what, bytes, began, duration] = words.map(u64::from_ne_bytes);
            let what = match what.checked_sub(layout::FIRST_KERNEL) {
                Some(number) => layout::FIRST_KERNEL + *kernels.get(number as usize)? as u64,
                None => what,
            };
            (what != layout::UNUSED).then_some([what, bytes, began, duration])
        };
        // A command that was skipped takes as long as the last of its family, and follows the one before it.
        let (mut last_of_family, mut last_end) = (FxHashMap::default(), 0);
        for mut command in timeline.as_chunks().0.as_chunks().0.iter().filter_map(command) {
            let held = last_of_family.entry(layout::family(&command)).or_insert(layout::UNTIMED);
            let [what, _, began, duration] = &mut command;
            if *duration == layout::SKIPPED {
                (*began, *duration) = (last_end.max(*began), *held);
                *self.estimates.entry(*what).or_default() += u64::from(*held != layout::UNTIMED);
            }
            if *duration != layout::UNTIMED {
                (*held, last_end) = (*duration, began.saturating_add(*duration));
            }
            self.commands.push(command);
        }
    }
}
