//! Requests about the devices and what their drivers said.

use protocol::{
    devices::{InfoParams, ListDevicesParams},
    status::{BuildLogParams, BuildLogResult},
};
use serde_json::Value;

use crate::lsp::{
    client::Result,
    server::{Server, snapshot::ServerSnapshot},
};

pub(super) fn list(server: &mut Server, id: Value, params: ListDevicesParams) {
    if params.refresh {
        server.list_devices_again();
    }
    server.after_listing(move |server| server.client.respond(&id, Ok(server.device_list())));
}

pub(super) fn info(server: &mut Server, id: Value, _: InfoParams) {
    server.after_listing(move |server| {
        server.client.respond(&id, Ok(server.catalog().map(driver::Catalog::to_json)));
    });
}

pub(super) fn build_log(
    snapshot: &ServerSnapshot,
    params: BuildLogParams,
) -> Result<Option<BuildLogResult>> {
    let check = snapshot.check(&params.uri.into());
    Ok(check.and_then(|check| {
        let built = check.built.get()?.iter().flatten().next()?;
        Some(BuildLogResult {
            device: built.device.clone(),
            options: check.revision.summary().context.options.to_arguments(),
            status: built.verdict.status.clone(),
            log: built.verdict.log.clone(),
        })
    }))
}
