//! An entry on one device, in one mode: all that the work on it needs.

use std::{cell::RefCell, rc::Rc, time::Duration};

use base::DeviceInfo;
use driver::{Session, devices::Target, flatten_unit};
use project::{Diagnostic, Inputs};
use protocol::{devices::SIMULATOR_ID, runs::Mode};
use workspace::{Snapshot, Unit};

use crate::{
    Entry, Failure, RunRequest, Step,
    outputs::References,
    sizes::Sizes,
    source::{self, Source},
    tune,
};

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(crate) request: &'a RunRequest,
    pub(crate) entry: Entry<'a>,
    pub(crate) steps: Vec<Step<'a>>,
    /// Those of each step as the entry stands. Its expressions have their values only [`on`](Self::on) a device.
    pub(crate) sizes: Vec<Sizes>,
    /// The device that runs it, or whose macros and limits the simulator takes on.
    pub(crate) target: Option<&'a Target>,
    pub(crate) is_simulated: bool,
    /// Whether the simulator's code must have what a debugger needs.
    pub(crate) is_debugged: bool,
    /// Whether it follows an edit, unasked. It must then stay small, and write no file.
    pub(crate) is_background: bool,
    /// Frozen, with the device's macros.
    pub(crate) snapshot: Snapshot,
    /// Build options after each step's own.
    pub(crate) options: Vec<String>,
    pub(crate) references: Rc<References>,
    /// Set while another kernel stands in for the entry's, as its reference: the names of the entry's parameters.
    pub(crate) replaced_parameters: Option<Vec<String>>,
    /// The files that the results depend on.
    pub(crate) inputs: &'a RefCell<Inputs>,
    /// Reports progress: a short message, and the fraction that is done if that is known.
    pub(crate) progress: &'a dyn Fn(&str, Option<f64>),
}

impl<'a> Job<'a> {
    pub(crate) fn mode(&self) -> Mode {
        self.request.mode
    }

    /// The same job on a device, whose driver is asked for the macros that the sources test.
    pub(crate) async fn on(&self, target: Option<&'a Target>) -> Result<Job<'a>, Diagnostic> {
        // The simulator's pointers always have 64 bits.
        let address_bits =
            |info: &DeviceInfo| if self.is_simulated { 64 } else { info.address_bits };
        let info =
            target.map(|it| DeviceInfo { address_bits: address_bits(&it.info), ..it.info.clone() });
        // The simulator can stand in for a configuration's target, but a driver cannot.
        let snapshot = match self.is_simulated {
            true => self.snapshot.for_device(info.as_ref()),
            false => self.snapshot.for_build(info.as_ref()),
        };
        Job { target, snapshot, ..self.clone() }.with_macros().await
    }

    /// Asks the driver for its macros, and works out the sizes with them.
    pub(crate) async fn with_macros(self) -> Result<Job<'a>, Diagnostic> {
        self.learn_macros().await;
        let of_step = |step| {
            let with = |more: &[String]| {
                Sizes::of(
                    step,
                    &source::unit(step, &[&self.options, more].concat(), &self.snapshot)?,
                )
            };
            match Sizes::has_expression(step) {
                false => Ok(Sizes::as_written(step)),
                // A define may have no other values than those that are tuned.
                true if self.mode() == Mode::Tune => {
                    with(&[]).or_else(|_| with(&tune::first_options(self.entry)?))
                }
                true => with(&[]),
            }
        };
        Ok(Job { sizes: self.steps.iter().map(of_step).collect::<Result<_, _>>()?, ..self.clone() })
    }

    async fn learn_macros(&self) {
        let (Some(target), mut session) = (self.target, Session::of_this_program()) else { return };
        for unit in
            self.steps.iter().filter_map(|it| source::unit(it, &self.options, &self.snapshot).ok())
        {
            let source = flatten_unit(self.request.permit, &unit, &self.snapshot.files).0;
            session
                .learn_macros(target, &unit, &source, &self.snapshot, self.request.build_limits)
                .await;
        }
    }

    /// After this long, a launch is stopped.
    pub(crate) fn timeout(&self) -> Duration {
        self.entry.timeout(if self.mode() == Mode::Sanitize { 60.0 } else { 30.0 })
    }

    pub(crate) fn target(&self) -> Result<&'a Target, Diagnostic> {
        let reason = || match self.request.picked_id {
            SIMULATOR_ID => {
                "The simulator has no times to compare. Select a device with a driver.".to_owned()
            }
            _ => self.request.target.as_ref().err().cloned().unwrap_or_default(),
        };
        self.target.ok_or_else(|| self.entry.error_at(&["name"], reason()))
    }

    /// Reads each step's kernel, with these options after all others.
    pub(crate) fn read(&self, options: &[String]) -> Result<Vec<Source>, Failure> {
        Ok(self.read_with_units(options)?.0)
    }

    /// The same, with the analysis of each.
    pub(crate) fn read_with_units(
        &self,
        options: &[String],
    ) -> Result<(Vec<Source>, Vec<Unit>), Failure> {
        let options = [&self.options, options].concat();
        let read = |step| {
            let unit = source::unit(step, &options, &self.snapshot)?;
            let inputs = &mut self.inputs.borrow_mut();
            Ok((source::source(self.request.permit, step, &unit, &self.snapshot, inputs)?, unit))
        };
        self.steps.iter().map(read).collect()
    }
}
