//! A worker that holds a plan's memory and its built kernels, ready to launch.

mod failures;
mod kernel;
mod transfer;

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use driver::{
    Session,
    launch::{Dispatch, Error, Launch, Launcher, Refusal, Sample, Series},
};
use project::Diagnostic;
use protocol::runs::Overhead;

pub(crate) use self::{failures::driver_failure, kernel::Kernel, transfer::Outputs};
use crate::{
    Failure, Job,
    clock::{self, Clock},
    limits::{self, DeviceLimits},
    plan::Plan,
    source::Source,
};

/// The local size of each step. `None` leaves it to the driver.
pub(crate) type Locals = [Option<Vec<u64>>];

pub(crate) struct Harness<'a> {
    pub(crate) job: &'a Job<'a>,
    pub(crate) launcher: Launcher,
    pub(crate) plan: Rc<Plan>,
    pub(crate) limits: DeviceLimits,
    /// The kernels that are launched, one for each step.
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) overhead: Overhead,
    /// The first launch's sample, and the time at which it finished.
    first_launch: Option<(Sample, Instant)>,
    /// False once a launch has gone wrong in a way that may have harmed the worker or its context.
    pub(crate) is_healthy: bool,
    /// The indices of the buffers and images that a launch may have changed.
    dirty: Vec<usize>,
}

impl<'a> Harness<'a> {
    pub(crate) async fn on_device(
        job: &'a Job<'a>,
        sources: &[Source],
    ) -> Result<Harness<'a>, Failure> {
        Harness::start(job, sources, None, true).await
    }

    /// Makes a plan unless one is given. `confirms_types` is as for [`Kernel::load_all`].
    pub(crate) async fn start(
        job: &'a Job<'a>,
        sources: &[Source],
        plan: Option<Rc<Plan>>,
        confirms_types: bool,
    ) -> Result<Harness<'a>, Failure> {
        let launcher = Launcher::start(Session::of_this_program().program(), job.target()?).await;
        let mut launcher = launcher
            .map_err(|it| driver_failure(job, "The run cannot start", &Error::Fault(it)))?;
        let limits = DeviceLimits::new(&launcher.target().info, sources[0].text.options());
        let plan = match plan {
            Some(given) => Some(Ok(given)),
            None => Plan::new(job, sources, &limits).map(|it| it.map(Rc::new)),
        };
        let mut overhead = Overhead::default();
        if let Some(Ok(plan)) = &plan {
            overhead.upload_ms = milliseconds(transfer::upload(job, &mut launcher, plan).await?);
            overhead.upload_bytes = plan.size();
        }

        // A kernel's errors come before the plan's, which may only follow from them.
        let kernels = Kernel::load_all(job, &mut launcher, sources, confirms_types).await?;
        overhead.build_ms = milliseconds(kernels.iter().map(|it| it.build_time).sum());
        let plan = plan.expect("a kernel is loaded only if its signature is known")?;
        Ok(Harness {
            job,
            launcher,
            plan,
            limits,
            kernels,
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

    pub(crate) fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.kernels.iter().filter_map(|it| it.warning.clone())
    }

    /// The local sizes to launch with, once they are checked.
    pub(crate) fn local_sizes(&self) -> Result<Vec<Option<Vec<u64>>>, Diagnostic> {
        let steps = self.job.steps.iter().zip(&self.plan.calls).zip(&self.kernels);
        steps
            .map(|((step, call), kernel)| {
                self.limits.local_size(step, &kernel.sizes, Some(call), &kernel.resources, false)
            })
            .collect()
    }

    /// Gives the time of each launch, all of which read the initial data.
    pub(crate) async fn launch(
        &mut self,
        locals: &Locals,
        series: Series,
    ) -> Result<Vec<Sample>, Failure> {
        let read = self.dirty.iter().copied().filter(|it| self.plan.memories[*it].is_read);
        self.restore_and_launch(read.collect(), self.job.entry.order(), locals, series).await
    }

    async fn restore_and_launch(
        &mut self,
        restore: Vec<usize>,
        order: Vec<usize>,
        locals: &Locals,
        series: Series,
    ) -> Result<Vec<Sample>, Failure> {
        let dispatch = |(index, local): (usize, &Option<Vec<u64>>)| Dispatch {
            kernel: self.kernels[index].id,
            arguments: self.plan.calls[index].bindings(local.as_deref().map_or(1, limits::product)),
            global: self.kernels[index].sizes.global.clone(),
            local: local.clone().unwrap_or_default(),
            offset: self.job.steps[index].offset.unwrap_or_default().to_vec(),
        };
        let dispatches = locals.iter().enumerate().map(dispatch).collect();
        let launch = Launch { dispatches, order, restore, series };
        let result = self.launcher.launch(launch, self.job.timeout()).await;
        if let (None, Ok([first, ..])) = (&self.first_launch, result.as_deref()) {
            self.first_launch = Some((first.clone(), Instant::now()));
        }
        self.is_healthy &= matches!(result, Ok(_) | Err(Error::Refused(Refusal::Range { .. })));
        result.map_err(|error| self.explain(&error, locals))
    }

    /// Launches once, on the initial data.
    pub(crate) async fn launch_on_initial_data(&mut self, locals: &Locals) -> Result<(), Failure> {
        self.launch_steps(self.job.entry.order(), locals).await
    }

    /// Launches the steps with these indices once, on the initial data.
    pub(crate) async fn launch_steps(
        &mut self,
        order: Vec<usize>,
        locals: &Locals,
    ) -> Result<(), Failure> {
        self.restore_and_launch(self.dirty.clone(), order, locals, Series::ONCE).await.map(drop)
    }

    /// Launches once, on the initial data and with the entry's own local sizes, and reads the outputs.
    pub(crate) async fn launch_as_written(&mut self) -> Result<Outputs, Failure> {
        let locals = self.local_sizes()?;
        self.launch_on_initial_data(&locals).await?;
        self.outputs().await
    }
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
