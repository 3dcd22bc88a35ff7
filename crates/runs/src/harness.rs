//! A worker that holds a plan's memory and its built kernel, ready to launch.

use std::{
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use arrays::Array;
use driver::{
    Fault, Outcome,
    launch::{Binding, Error, KernelId, Launch, Launcher, Refusal, Sample, Series, Storage},
    scratch,
};
use project::{Diagnostic, FileRange, Note, Severity};
use protocol::runs::{Mode, Overhead, Resources, text};

use crate::{
    Cause, Failure, Job, Signature, Source,
    clock::{self, Clock},
    confirm::{Confirmation, confirm},
    limits::{self, DeviceLimits},
    plan::Plan,
};

const RUN_TIMEOUT_SECONDS: f64 = 30.0;
const SANITIZE_TIMEOUT_SECONDS: f64 = 60.0;

pub(crate) struct Harness<'a> {
    pub(crate) job: &'a Job<'a>,
    pub(crate) launcher: Launcher,
    pub(crate) plan: Rc<Plan>,
    pub(crate) limits: DeviceLimits,
    /// The kernel that is launched.
    pub(crate) kernel: Kernel,
    pub(crate) overhead: Overhead,
    /// The first launch's sample, and the time at which it finished.
    first_launch: Option<(Sample, Instant)>,
    /// False once a launch has gone wrong in a way that may have harmed the worker or its context.
    pub(crate) is_healthy: bool,
    /// The indices of the buffers and images that a launch may have changed.
    dirty: Vec<usize>,
}

/// A built kernel in a harness's worker, which can hold several with the same parameters.
#[derive(Clone)]
pub(crate) struct Kernel {
    id: KernelId,
    pub(crate) resources: Resources,
    /// The location of the kernel's name.
    pub(crate) place: FileRange,
    build_time: Duration,
    /// Set if the driver could not confirm the parameters' types.
    pub(crate) warning: Option<Diagnostic>,
}

/// What one launch leaves in each of the plan's memories.
pub(crate) struct Outputs {
    pub(crate) arrays: Vec<Arc<Array>>,
    /// Writes past the end of a buffer.
    pub(crate) overruns: Vec<Diagnostic>,
}

impl<'a> Harness<'a> {
    /// `earlier` is used again if the parameters are the same.
    pub(crate) async fn on_device(
        job: &'a Job<'a>,
        source: &Source,
        earlier: Option<Rc<Plan>>,
    ) -> Result<Harness<'a>, Failure> {
        let launcher = Launcher::start(job.program, job.target()?).await;
        let launcher = launcher
            .map_err(|it| driver_failure(job, "The run cannot start", &Error::Fault(it)))?;
        Harness::new(job, launcher, source, earlier).await
    }

    pub(crate) async fn new(
        job: &'a Job<'a>,
        mut launcher: Launcher,
        source: &Source,
        earlier: Option<Rc<Plan>>,
    ) -> Result<Harness<'a>, Failure> {
        let limits = DeviceLimits::new(launcher.target(), source.text.options());
        let plan = source.signature.as_ref().map(|signature| {
            let earlier = earlier.filter(|it| it.parameters == signature.parameters);
            earlier.map_or_else(|| Plan::new(job, signature, &limits).map(Rc::new), Ok)
        });
        let mut overhead = Overhead::default();
        // Before the build, so that under Oclgrind the buffers' addresses begin with their numbers.
        if let Some(Ok(plan)) = &plan {
            overhead.upload_ms = milliseconds(allocate(job, &mut launcher, plan).await?);
            overhead.upload_bytes = plan.size();
        }

        // A kernel's errors come before the plan's, which may only follow from them.
        let kernel = Kernel::load(job, &mut launcher, source).await?;
        overhead.build_ms = milliseconds(kernel.build_time);
        let plan = plan.ok_or_else(|| unreadable_parameters(job))??;
        Ok(Harness {
            job,
            launcher,
            plan,
            limits,
            kernel,
            overhead,
            first_launch: None,
            is_healthy: true,
            dirty: Vec::new(),
        })
    }

    /// The clock to believe for these launches of one kernel.
    pub(crate) fn clock(&self, samples: &[Sample]) -> Clock {
        self.first_launch.as_ref().map_or(Clock::Device, |(first, _)| Clock::check(first, samples))
    }

    /// Lets enough time pass after the first launch for [`Harness::clock`] to tell the rate of the device's clock.
    pub(crate) async fn wait_for_baseline(&self) {
        if let Some((_, over)) = self.first_launch {
            tokio::time::sleep(clock::BASELINE.saturating_sub(over.elapsed())).await;
        }
    }

    /// The local size to launch with, once it is checked. `None` leaves it to the driver.
    pub(crate) fn local_size(
        &self,
        wanted: Option<&[u64]>,
    ) -> Result<Option<Vec<u64>>, Diagnostic> {
        let global = &self.job.entry.run().global;
        let wrong = |message: String| self.job.entry.error_at(&["local"], message);
        let required = self.kernel.resources.required_work_group;
        // Left to itself, Oclgrind makes groups of one, in which no race or barrier can go wrong.
        let needs_one = self.plan.needs_local_size() || self.job.mode == Mode::Sanitize;
        let local =
            (wanted.or(required.as_ref().map(|it| &it[..global.len()])).map(<[u64]>::to_vec))
                .or_else(|| {
                    needs_one.then(|| {
                        limits::default_local_size(global, self.kernel.resources.largest_work_group)
                    })
                });
        if let Some(local) = &local {
            let sides = [0, 1, 2].map(|it| local.get(it).copied().unwrap_or(1));
            if let Some(required) = required.filter(|it| *it != sides) {
                let (required, local) = (text::size(&required), text::size(local));
                return Err(wrong(format!(
                    "The kernel's reqd_work_group_size is {required}, so it cannot run in groups of {local}."
                )));
            }
            self.limits.check_local(global, local).map_err(wrong)?;
        }

        let bindings = self.plan.bindings(local.as_deref().map_or(1, limits::product));
        let size =
            bindings.iter().fold(
                self.kernel.resources.local_memory,
                |all, binding| match binding {
                    Binding::Local(size) => all.saturating_add(*size),
                    _ => all,
                },
            );
        if size > self.limits.device.local_memory_bytes {
            let (size, limit) =
                (text::bytes(size), text::bytes(self.limits.device.local_memory_bytes));
            return Err(wrong(format!(
                "A work-group would need {size} of local memory, but {} has {limit}. Make the \
                 groups or their arrays smaller.",
                self.limits.device.name
            )));
        }
        Ok(local)
    }

    /// Gives the time of each launch, all of which read the initial data.
    pub(crate) async fn launch(
        &mut self,
        local: Option<&[u64]>,
        series: Series,
    ) -> Result<Vec<Sample>, Failure> {
        let read = self.dirty.iter().copied().filter(|it| self.plan.memories[*it].is_read);
        self.restore_and_launch(read.collect(), local, series).await
    }

    async fn restore_and_launch(
        &mut self,
        restore: Vec<usize>,
        local: Option<&[u64]>,
        series: Series,
    ) -> Result<Vec<Sample>, Failure> {
        let run = self.job.entry.run();
        let launch = Launch {
            kernel: self.kernel.id,
            arguments: self.plan.bindings(local.map_or(1, limits::product)),
            global: run.global.clone(),
            local: local.unwrap_or_default().to_vec(),
            offset: run.offset.clone().unwrap_or_default(),
            restore,
            series,
        };
        let is_simulated = self.job.mode == Mode::Sanitize;
        let seconds = if is_simulated { SANITIZE_TIMEOUT_SECONDS } else { RUN_TIMEOUT_SECONDS };
        let result = self.launcher.launch(launch, self.job.entry.timeout(seconds)).await;
        if let (None, Ok([first, ..])) = (&self.first_launch, result.as_deref()) {
            self.first_launch = Some((first.clone(), Instant::now()));
        }
        self.is_healthy &= matches!(result, Ok(_) | Err(Error::Refused(Refusal::Range(_))));
        result.map_err(|error| self.explain(&error, local))
    }

    /// Launches once, on the initial data.
    pub(crate) async fn launch_on_initial_data(
        &mut self,
        local: Option<&[u64]>,
    ) -> Result<(), Failure> {
        self.restore_and_launch(self.dirty.clone(), local, Series::ONCE).await.map(drop)
    }

    /// Reads back all that the kernel may have written.
    pub(crate) async fn outputs(&mut self, local: Option<&[u64]>) -> Result<Outputs, Failure> {
        let mut outputs = Outputs { arrays: Vec::new(), overruns: Vec::new() };
        self.dirty.clear();
        (self.overhead.download_ms, self.overhead.download_bytes) = (0.0, 0);
        let plan = self.plan.clone();
        for (index, memory) in plan.memories.iter().enumerate() {
            let mut array = memory.initial.clone();
            if memory.is_writable() {
                let result = self.launcher.download(index).await;
                self.is_healthy &= result.is_ok();
                let (download, bytes) = result.map_err(|it| self.explain(&it, local))?;
                self.overhead.download_ms += milliseconds(download.time);
                self.overhead.download_bytes += bytes.len() as u64;
                if bytes != array.bytes() {
                    array = Arc::new(array.with_bytes(bytes));
                    self.dirty.push(index);
                }
                if let Some(offset) = download.overrun {
                    self.is_healthy = false;
                    outputs.overruns.push(self.overrun(&memory.name, &array, offset));
                }
            }
            outputs.arrays.push(array);
        }
        Ok(outputs)
    }

    /// The diagnostic for an output that differs from the entry's `expect`, if it does.
    pub(crate) fn wrong_output(
        &self,
        name: &str,
        comparison: &protocol::runs::Comparison,
    ) -> Option<Diagnostic> {
        let first = comparison.first.first()?;
        let message = format!(
            "In `{name}`, {comparison}. The first: {name}[{}]{} is {}, not {}.",
            first.index, first.component, first.actual, first.expected
        );
        Some(self.job.entry.error_at(&["args", name, "expect"], message))
    }

    fn overrun(&self, name: &str, array: &Array, offset: usize) -> Diagnostic {
        let index = offset / array.element().size().max(1);
        let elements = text::counted(array.count() as u64, "element");
        let message = format!(
            "The kernel writes {name}[{index}], but `{name}` has {elements}. Sanitize finds the line."
        );
        let place = self.job.entry.place(&["args", name]);
        let notes = vec![Note { span: place, message: "the buffer".to_owned() }];
        Diagnostic { notes, ..Diagnostic::error(self.kernel.place.clone(), message) }
    }

    fn explain(&self, error: &Error, local: Option<&[u64]>) -> Failure {
        let entry = self.job.entry;
        let kernel = &entry.run().kernel;
        let blame = |cause, message| {
            Failure::new(cause, Diagnostic::error(self.kernel.place.clone(), message))
        };
        let advice = match self.job.mode {
            Mode::Sanitize => "",
            _ => " The usual cause is an access out of bounds, which Sanitize finds.",
        };
        let largest = self.kernel.resources.largest_work_group;
        match (error, local) {
            (Error::Fault(Fault::TimedOut(time)), _) => {
                let message = format!(
                    "`{kernel}` did not finish in {} s and was stopped. Look for an endless loop, \
                     or raise the run's \"timeout\".",
                    time.as_secs_f64()
                );
                blame(Cause::TimedOut, message)
            }
            // A driver may compile at the first launch.
            (Error::Fault(Fault::Crashed { .. }) | Error::Refused(_), _) if scratch::is_full() => {
                entry
                    .error_at(
                        &["name"],
                        format!("`{kernel}` could not be launched. {}", scratch::full_advice()),
                    )
                    .into()
            }
            (Error::Fault(Fault::Crashed { how, .. }), _) => {
                blame(Cause::Kernel, format!("`{kernel}` crashed ({how}).{advice}"))
            }
            (Error::Refused(Refusal::Execution(_)), _) => {
                blame(Cause::Kernel, format!("`{kernel}` crashed: {error}.{advice}"))
            }
            (Error::Refused(Refusal::Argument { index, .. }), _) => {
                let parameter = &self.plan.parameters[*index];
                let message =
                    format!("The argument for `{}` was refused: {error}.", parameter.declaration);
                entry.error_at(&["args", &parameter.name], message).into()
            }
            (Error::Refused(Refusal::Range(_)), Some(local))
                if limits::product(local) > largest =>
            {
                let message = format!(
                    "The local size {} does not fit: `{kernel}` takes at most {largest} work-items \
                     in a group on {}. Choose a smaller one.",
                    text::size(local),
                    self.limits.device.name
                );
                entry.error_at(&["local"], message).into()
            }
            _ => driver_failure(
                self.job,
                &format!("{} refused the launch", self.limits.device.name),
                error,
            ),
        }
    }
}

impl Kernel {
    /// Builds the entry's kernel, and has the driver confirm its parameters.
    pub(crate) async fn load(
        job: &Job<'_>,
        launcher: &mut Launcher,
        source: &Source,
    ) -> Result<Kernel, Failure> {
        let (mut verdict, mut kernels) = launcher.build(&source.text, job.build_limits).await;
        // Only the plain text's places can be mapped back, in a log or in Oclgrind's reports.
        if verdict.outcome == Outcome::Passed
            && job.mode != Mode::Sanitize
            && let Some(numbered) = source.text.numbered()
        {
            (verdict, kernels) = launcher.build(&numbered, job.build_limits).await;
        }
        match verdict.outcome {
            Outcome::Passed => {}
            Outcome::Failed => {
                return Err(Failure { cause: Cause::Build, diagnostics: verdict.problems });
            }
            Outcome::Faulted => return Err(verdict.problems.into()),
        }

        let run = job.entry.run();
        let Some(built) = kernels.iter().find(|it| it.name == run.kernel) else {
            return Err(job.entry.missing_kernel(kernels.iter().map(|it| it.name.as_str())).into());
        };
        let signature =
            source.signature.as_ref().filter(|it| it.parameters.len() == built.parameters.len());
        let Signature { parameters, place, .. } =
            signature.ok_or_else(|| unreadable_parameters(job))?;
        let warning = match confirm(
            launcher,
            &source.text,
            parameters,
            &built.parameters,
            job.build_limits,
        )
        .await
        {
            Confirmation::Confirmed => None,
            Confirmation::Differs(parameter) => {
                let message = format!(
                    "The driver's compiler gives `{}` another type or layout than the front end does, so its argument \
                     would be misread. {DRIVER_MACRO_ADVICE}",
                    parameter.declaration
                );
                return Err(job.entry.error_at(&["args", &parameter.name], message).into());
            }
            Confirmation::Unknown(parameter) => {
                let message =
                    format!("This driver cannot confirm the type of `{}`.", parameter.declaration);
                Some(Diagnostic::new(Severity::Warning, place.clone(), message))
            }
        };
        let id = launcher
            .load(&run.kernel)
            .await
            .map_err(|it| driver_failure(job, "The kernel cannot be loaded", &it))?;
        Ok(Kernel {
            id,
            resources: built.resources.clone(),
            place: place.clone(),
            build_time: verdict.time,
            warning,
        })
    }
}

const DRIVER_MACRO_ADVICE: &str =
    "If that depends on one of the driver's own macros, define it in \"options\".";

fn unreadable_parameters(job: &Job<'_>) -> Diagnostic {
    let kernel = &job.entry.run().kernel;
    let message = format!(
        "The signature of `{kernel}` cannot be read as the driver sees it. {DRIVER_MACRO_ADVICE}"
    );
    job.entry.error_at(&["kernel"], message)
}

async fn allocate(
    job: &Job<'_>,
    launcher: &mut Launcher,
    plan: &Plan,
) -> Result<Duration, Diagnostic> {
    let mut time = Duration::ZERO;
    for memory in &plan.memories {
        let (storage, advice) = match memory.storage {
            // Oclgrind must see the buffer's true end.
            Storage::Buffer { writable, guarded } => {
                let guarded = guarded && job.mode != Mode::Sanitize;
                (Storage::Buffer { writable, guarded }, "Make it smaller")
            }
            image => (image, "Try another \"format\" or a smaller size"),
        };
        time += launcher.allocate(storage, memory.initial.bytes()).await.map_err(|error| {
            let message = format!("The device cannot hold `{}`: {error}. {advice}.", memory.name);
            job.entry.error_at(&["args", &memory.name], message)
        })?;
    }
    Ok(time)
}

pub(crate) fn driver_failure(job: &Job<'_>, what: &str, error: &Error) -> Failure {
    job.entry.error_at(&["name"], format!("{what}: {error}.")).into()
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
