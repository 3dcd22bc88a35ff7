//! The OpenCL Devices view and its commands.

use std::cell::{OnceCell, RefCell};

use protocol::devices::{DeviceList, Info, InfoParams, ListDevices, ListDevicesParams};
use protocol::status::DevicesChanged;
use wasm_bindgen::prelude::*;

use super::Row;
use crate::extension::Extension;
use crate::extension::predecessor;
use crate::extension::views::ViewColumn;
use crate::server_state::State;
use crate::settings::DEVICE_ID;
use crate::vscode::js::{self, Error, Result};
use crate::vscode::types::{EventEmitter, MarkdownString, ThemeIcon};
use crate::vscode::window::{self, TreeView};
use crate::vscode::{env, workspace};

const VIEW: &str = "opencl-devices-explorer";
const READABLE: &str = "OpenCL.explorer.localizedProperties";

struct Devices {
    extension: &'static Extension,
    /// The device list that the running server sent last.
    list: RefCell<Option<DeviceList>>,
    changed: EventEmitter,
    view: OnceCell<TreeView>,
}

pub(crate) fn activate(extension: &'static Extension) {
    let devices: &Devices = Box::leak(Box::new(Devices {
        extension,
        list: RefCell::default(),
        changed: EventEmitter::default(),
        view: OnceCell::new(),
    }));
    if !predecessor::owns(VIEW) {
        devices.create_view();
    }
    extension.server.on_notification::<DevicesChanged>(|list| devices.set_list(Some(list)));
    extension.server.on_state_change(|state| {
        if *state != State::Running {
            devices.set_list(None);
        }
    });
    extension.context.keep(workspace::on_did_change_configuration(|change| {
        if change.affects(READABLE) {
            devices.changed.fire(&JsValue::UNDEFINED);
        }
    }));

    extension.command("opencl.info", |_| devices.show_info());
    extension.command("opencl.select", |argument| devices.select(argument));
    extension.command("opencl.refresh-devices", |_| devices.refresh());
    extension.command("opencl.toggle-explorer-view", |_| {
        workspace::set_setting(READABLE, (!is_readable()).into())
    });
    extension.command("opencl.copy-value", |row| async move {
        let row: Row = js::from_js(row)
            .map_err(|_| Error::new("Choose Copy Value on a row of the OpenCL Devices view."))?;
        env::copy(&row.value).await
    });
}

impl Devices {
    fn create_view(&'static self) {
        let children = js::function1(move |row| match row.is_undefined() {
            true => js::promise(async move { Ok(js::to_js(&self.top_rows().await)) }).into(),
            false => js::get(&row, "children"),
        });
        let provider = js::object([
            ("getChildren", children),
            ("getTreeItem", js::function1(|row| tree_item(js::from_js(row).unwrap_or_default()))),
            ("onDidChangeTreeData", self.changed.event()),
        ]);
        let view = window::create_tree_view(VIEW, &js::object([("treeDataProvider", provider)]));
        self.extension.context.keep(self.view.get_or_init(|| view).clone());
    }

    async fn top_rows(&self) -> Vec<Row> {
        let (rows, message) = match self.list().await {
            Ok(list) => (super::rows(&list, is_readable()), super::message(&list)),
            Err(error) => (Vec::new(), Some(error.message)),
        };
        if let Some(view) = self.view.get() {
            view.set_message(message.as_deref());
        }
        rows
    }

    async fn list(&self) -> Result<DeviceList> {
        let known = self.list.borrow().clone();
        match known {
            Some(list) => Ok(list),
            None => {
                self.extension.server.request::<ListDevices>(&ListDevicesParams::default()).await
            }
        }
    }

    fn set_list(&self, list: Option<DeviceList>) {
        self.list.replace(list);
        self.changed.fire(&JsValue::UNDEFINED);
    }

    async fn refresh(&self) -> Result<()> {
        let server = &self.extension.server;
        if matches!(server.state(), State::Failed(_)) {
            server.restart();
            return Ok(());
        }
        self.set_list(Some(
            server.request::<ListDevices>(&ListDevicesParams { refresh: true }).await?,
        ));
        Ok(())
    }

    async fn show_info(&self) -> Result<()> {
        let info = self.extension.server.request::<Info>(&InfoParams {}).await?;
        self.extension
            .views
            .show("OpenCL Info.json", format!("{info:#}\n"), ViewColumn::Active)
            .await
            .map(drop)
    }

    /// The argument is a row of the view, a device's ID, or nothing.
    async fn select(&self, argument: JsValue) -> Result<()> {
        let given = js::from_js(argument.clone())
            .ok()
            .or_else(|| js::from_js::<Row>(argument).ok()?.device);
        let id = match given {
            Some(id) => Some(id),
            None => self.pick().await?,
        };
        match id {
            Some(id) => workspace::set_setting(DEVICE_ID, id.into()).await,
            None => Ok(()),
        }
    }

    async fn pick(&self) -> Result<Option<u32>> {
        let list = self.list().await?;
        if !list.inventory.devices().any(|device| device.usable) {
            let fallback = || "No OpenCL device is available and has a compiler.".to_owned();
            return Err(Error::new(super::message(&list).unwrap_or_else(fallback)));
        }
        let setting = serde_json::from_value(workspace::setting(DEVICE_ID, None)).unwrap_or(0);
        let choices = super::choices(&list, setting);
        let picked = window::pick("Select the device that builds your kernels", &choices).await;
        Ok(picked.map(|index| choices[index].id))
    }
}

fn is_readable() -> bool {
    workspace::setting(READABLE, None) != false
}

fn tree_item(row: Row) -> JsValue {
    const LEAF: u8 = 0;
    const CLOSED: u8 = 1;
    const OPEN: u8 = 2;
    let state = match row.starts_open {
        _ if row.children.is_empty() => LEAF,
        false => CLOSED,
        true => OPEN,
    };
    js::object([
        ("id", row.id.into()),
        ("label", row.label.into()),
        ("description", row.description.into()),
        ("tooltip", row.tooltip.map(|it| MarkdownString::new(&it)).into()),
        ("iconPath", row.icon.map(|it| ThemeIcon::new(&it)).into()),
        ("contextValue", row.context.into()),
        ("collapsibleState", state.into()),
    ])
}
