//! Builds, checks and times variants, and keeps the report up to date, so that a stop loses none of them.

use std::{
    fs, io, mem,
    rc::Rc,
    time::{Duration, Instant, SystemTime},
};

use driver::launch::Series;
use project::{Diagnostic, Severity};
use protocol::{
    devices::DeviceKind,
    runs::{Setup, Timing, Tuning, Variant, VariantState},
};
use rustc_hash::FxHashMap;

use super::{
    MAX_VARIANTS,
    baseline::{self, Baseline},
    candidate::{self, Candidate, Identity},
    finalists,
    journal::{Journal, Measured},
    plans::Plans,
    pool::Pool,
    space::VariantSpace,
    summary::{self, Standing},
};
use crate::{
    Cause, Entry, Failure, Job, Results,
    source::{self, Source},
    timing,
};

const TIMING_BUDGET: Duration = Duration::from_millis(250);
/// A variant gets no more launches if the fastest of so many takes so many times as long as the best so far.
const GLANCES: [(usize, f64); 2] = [(3, 2.0), (10, 1.2)];
/// A GPU lowers its clock while it waits for builds.
const WAKE_UP: Series = Series { most: 10_000, within: Duration::from_millis(50) };
/// In one batch. With more, fewer workers are left waiting for the slowest build.
const VARIANTS_PER_WORKER: usize = 4;

pub(super) struct Tuner<'a> {
    job: &'a Job<'a>,
    space: &'a VariantSpace,
    results: &'a mut Results,
    plans: Rc<Plans>,
    pool: Pool<'a>,
    baseline: Option<Baseline>,
    journal: Option<Journal>,
    /// The index in the report of the first variant with each identity.
    identities: FxHashMap<Identity, usize>,
    /// The point of each variant in the report.
    points: Vec<Option<usize>>,
    /// Each point that was reached, with its time.
    observations: Vec<(usize, Option<f64>)>,
    /// The variants that were built, now or in an earlier tune.
    spent: usize,
    best_ms: Option<f64>,
    /// The failure to report if no variant works.
    failure: Option<Failure>,
    start: Instant,
    is_device_cold: bool,
    /// The modification times of the entry's data files when the tune began.
    data_stamps: Vec<Option<SystemTime>>,
}

impl<'a> Tuner<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        space: &'a VariantSpace,
        results: &'a mut Results,
    ) -> Tuner<'a> {
        let plans = Rc::<Plans>::default();
        Tuner {
            job,
            space,
            results,
            pool: Pool::new(job, plans.clone()),
            plans,
            baseline: None,
            journal: None,
            identities: FxHashMap::default(),
            points: Vec::new(),
            observations: Vec::new(),
            spent: 0,
            best_ms: None,
            failure: None,
            start: Instant::now(),
            is_device_cold: true,
            data_stamps: data_stamps(job.entry),
        }
    }

    /// How many more the budget allows.
    pub(super) fn variants_left(&self) -> usize {
        let unspent =
            self.space.budget.variants.map_or(usize::MAX, |it| it.saturating_sub(self.spent));
        if self.is_late() {
            0
        } else {
            unspent.min(MAX_VARIANTS.saturating_sub(self.observations.len()))
        }
    }

    fn is_late(&self) -> bool {
        self.space.budget.seconds.is_some_and(|it| self.start.elapsed().as_secs_f64() > it)
    }

    pub(super) async fn try_entry(&mut self) -> Result<(), Diagnostic> {
        self.try_candidate(Candidate::read(self.job, self.space, None, &self.plans)).await
    }

    /// Gives the time of each point that it has reached.
    pub(super) async fn try_points(
        &mut self,
        points: impl Iterator<Item = usize>,
    ) -> Result<Vec<(usize, Option<f64>)>, Diagnostic> {
        let (before, mut points) = (self.observations.len(), points.peekable());
        while points.peek().is_some() && !self.is_late() {
            // A whole batch may overdraw a budget of seconds, and a worker holds only one set of data.
            let is_large = self.space.budget.seconds.is_none() && self.plans.have_same_data();
            let size = self.pool.capacity() * if is_large { VARIANTS_PER_WORKER } else { 1 };
            for (point, candidate) in self.build(points.by_ref().take(size)).await {
                match candidate? {
                    Some(candidate) => self.try_candidate(candidate).await?,
                    None => {
                        self.observations.push((point, None));
                        self.tuning().space -= 1;
                    }
                }
            }
            self.tuning().parameters = summary::parameters(self.space, &self.observations);
        }
        Ok(self.observations[before..].to_vec())
    }

    /// Reads the points' variants, and has those built whose results are not known. A point has none if it misses a
    /// constraint.
    async fn build(
        &mut self,
        points: impl Iterator<Item = usize>,
    ) -> Vec<(usize, Result<Option<Candidate>, Diagnostic>)> {
        self.show_progress("building");
        let (Tuner { job, space, plans, identities, journal, pool, .. }, mut batch) =
            (&mut *self, Vec::new());
        let is_unknown = |sources: &&Vec<Source>| {
            !identities.contains_key(&candidate::identity(sources))
                && journal.as_ref().is_none_or(|it| it.get(sources).is_none())
        };
        pool.build(points.map(|point| {
            let options =
                [job.options.clone(), candidate::options(&space.defines_at(point))].concat();
            let is_admitted = space
                .admits(job.entry, point, || source::unit(&job.steps[0], &options, &job.snapshot));
            let candidate =
                is_admitted.map(|it| it.then(|| Candidate::read(job, space, Some(point), plans)));
            let wanted =
                candidate.iter().flatten().flat_map(|it| &it.sources).find(is_unknown).cloned();
            batch.push((point, candidate));
            wanted
        }))
        .await;
        self.is_device_cold = true;
        batch
    }

    async fn try_candidate(
        &mut self,
        Candidate { point, mut setup, sources }: Candidate,
    ) -> Result<(), Diagnostic> {
        self.show_progress(&setup.to_string());
        let twin = sources
            .as_ref()
            .ok()
            .and_then(|it| self.identities.get(&candidate::identity(it)).copied());
        let result = match (sources, twin) {
            (Err(failure), _) => self.untimed(failure),
            (_, Some(twin)) => {
                let name = if twin == 0 {
                    "the entry".to_owned()
                } else {
                    self.results.report.variants[twin].setup.to_string()
                };
                Measured {
                    state: VariantState::Skipped,
                    timing: None,
                    reason: Some(format!("It is the same as {name}.")),
                }
            }
            (Ok(mut sources), None) => {
                let result = self.result_of(&mut setup, &mut sources).await;
                self.spent += usize::from(point.is_some());
                self.identities.insert(candidate::identity(&sources), self.points.len());
                self.check_data()?;
                result
            }
        };
        let variants = &self.results.report.variants;
        let time =
            twin.map_or(&result.timing, |it| &variants[it].timing).as_ref().map(|it| it.median_ms);
        let is_entry_again = variants.first().is_some_and(|it| it.setup == setup);
        self.best_ms = self.best_ms.into_iter().chain(time).min_by(f64::total_cmp);
        self.observations.extend(point.map(|it| (it, time)));
        self.tuning().tried += u64::from(point.is_some());
        if !is_entry_again {
            self.points.push(point);
            self.results.report.variants.push(variant(setup, result));
        }
        Ok(())
    }

    async fn result_of(&mut self, setup: &mut Setup, sources: &mut [Source]) -> Measured {
        if let Some(kept) = self.journal.as_ref().and_then(|it| it.get(sources)) {
            self.tuning().resumed += 1;
            return kept;
        }
        let mut result = self.measure(setup, sources).await;
        if result.as_ref().is_err_and(|it| it.cause == Cause::Kernel)
            && self.pool.discard_if_shared(sources)
        {
            result = self.measure(setup, sources).await;
        }
        // What the machine was unable to do, it may do another time.
        let is_lasting = !result.as_ref().is_err_and(|it| it.cause == Cause::Unable);
        let result = match result {
            Ok(timing) => {
                Measured { state: VariantState::Timed, timing: Some(timing), reason: None }
            }
            Err(failure) => self.untimed(failure),
        };
        if let Some(Err(error)) =
            self.journal.as_mut().filter(|_| is_lasting).map(|it| it.add(sources, result.clone()))
        {
            self.lose_journal(&error);
        }
        result
    }

    /// Checks a variant's outputs, and times it if they are right. Fills in the local size that was used.
    async fn measure(
        &mut self,
        setup: &mut Setup,
        sources: &mut [Source],
    ) -> Result<Timing, Failure> {
        let harness = self.pool.harness(sources).await?;
        let locals = harness.local_sizes()?;
        sources
            .iter_mut()
            .zip(&locals)
            .for_each(|(source, local)| source.sizes.local.clone_from(local));
        setup.local = locals[0].clone().filter(|_| self.job.entry.run().steps.is_empty());
        let outputs = baseline::verify(harness, &locals, self.baseline.as_ref()).await?;
        if mem::take(&mut self.is_device_cold)
            && harness.launcher.target().device.kind != DeviceKind::Cpu
        {
            harness.launch(&locals, WAKE_UP).await?;
        }
        for (best_ms, (launches, factor)) in self.best_ms.into_iter().cycle().zip(GLANCES) {
            let glance = timing::glance(harness, &locals, launches).await?;
            if glance.minimum_ms > factor * best_ms {
                return Ok(glance);
            }
        }
        let (timing, _) = timing::measure(harness, &locals, TIMING_BUDGET).await?;
        if self.baseline.is_none() {
            self.baseline =
                Some(Baseline { setup: setup.clone(), plan: harness.plan.clone(), outputs });
            self.results.diagnostics.extend(harness.warnings());
            match Journal::open(harness, sources) {
                Ok(journal) => self.journal = Some(journal),
                Err(error) => self.lose_journal(&error),
            }
            self.pool.confirms_types = false;
        }
        Ok(timing)
    }

    fn untimed(&mut self, failure: Failure) -> Measured {
        let has_run = matches!(failure.cause, Cause::Kernel | Cause::TimedOut);
        let state = if has_run { VariantState::Rejected } else { VariantState::Skipped };
        let prefix = if failure.cause == Cause::Build { "It does not build: " } else { "" };
        let reason = Some(format!("{prefix}{}", failure.message()));
        if self
            .failure
            .as_ref()
            .is_none_or(|it| it.cause != Cause::Kernel && failure.cause == Cause::Kernel)
        {
            self.failure = Some(failure);
        }
        Measured { state, timing: None, reason }
    }

    fn lose_journal(&mut self, error: &io::Error) {
        let message = format!(
            "The results cannot be kept, so this tune cannot be resumed: {error}. Name a folder for them in OPENCL_WORKBENCH_CACHE."
        );
        self.results.diagnostics.push(Diagnostic::new(
            Severity::Warning,
            self.job.entry.place(&["name"]),
            message,
        ));
        self.journal = None;
    }

    /// Data is read once, unless a define changes its type or size. Then all variants must still get the same.
    fn check_data(&self) -> Result<(), Diagnostic> {
        match self.plans.are_several() && data_stamps(self.job.entry) != self.data_stamps {
            true => Err(self
                .job
                .entry
                .error_at(&["args"], "A data file changed during the tune. Tune again.")),
            false => Ok(()),
        }
    }

    fn tuning(&mut self) -> &mut Tuning {
        self.results.report.tuning.get_or_insert_default()
    }

    fn show_progress(&mut self, activity: &str) {
        let Tuning { space, tried, resumed, .. } = *self.tuning();
        let (done, all) =
            match self.space.budget.variants.map(|it| it as u64).filter(|it| *it < space) {
                Some(budget) => (self.spent as u64, budget),
                None => (tried, space),
            };
        // The entry counts as one more.
        let done = done + u64::from(!self.points.is_empty());
        let (elapsed, seconds) = (self.start.elapsed(), self.space.budget.seconds);
        let (words, share) =
            Standing { done, all: all + 1, resumed, elapsed, seconds, best_ms: self.best_ms }
                .describe(activity);
        (self.job.progress)(&words, Some(share));
    }

    /// Has the finalists race, and gives the summary.
    pub(super) async fn finish(mut self) -> Result<String, Failure> {
        (self.job.progress)("Timing the fastest again", Some(0.99));
        self.pool.end_workers();
        loop {
            let read = |variant: usize| {
                Candidate::read(self.job, self.space, self.points[variant], &self.plans).sources
            };
            let Some(baseline) = &self.baseline else { break };
            let Err((index, failure)) =
                finalists::decide(self.job, read, &self.plans, baseline, &mut self.results.report)
                    .await
            else {
                break;
            };
            let setup = self.results.report.variants[index].setup.clone();
            self.results.report.variants[index] = variant(setup, self.untimed(failure));
        }
        let times = self.points.iter().zip(&self.results.report.variants);
        let raced = FxHashMap::from_iter(
            times
                .filter(|it| it.1.state != VariantState::Skipped)
                .map(|(point, it)| (*point, &it.timing)),
        );
        for (point, time) in &mut self.observations {
            *time = raced
                .get(&Some(*point))
                .map_or(*time, |it| it.as_ref().map(|timing| timing.median_ms));
        }
        self.tuning().parameters = summary::parameters(self.space, &self.observations);
        if let Err(changed) = self.check_data() {
            (self.results.report.best, self.results.report.tied) = (None, Vec::new());
            return Err(changed.into());
        }
        summary::summary(&self.results.report)
            .ok_or_else(|| self.failure.expect("a variant with no time has failed"))
    }
}

fn variant(setup: Setup, Measured { state, timing, reason }: Measured) -> Variant {
    let values = setup.defines.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
    Variant { setup, values, state, timing, reason }
}

fn data_stamps(entry: Entry<'_>) -> Vec<Option<SystemTime>> {
    let files =
        entry.run().all_arguments().into_iter().flat_map(|it| [&it["file"], &it["expect"]["file"]]);
    let stamp = |name: &str| fs::metadata(entry.manifest.resolve(name)).ok()?.modified().ok();
    files.map(|it| stamp(it.as_str()?)).collect()
}
