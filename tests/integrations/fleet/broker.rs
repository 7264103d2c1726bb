//! A real Mosquitto, and a wire to it that the test can cut.

use crate::support::{RUNTIME, wait_until};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::{fs, path::PathBuf};
use tokio::sync::watch;

pub struct Mosquitto {
    child: Option<Child>,
    pub port: u16,
    folder: tempfile::TempDir,
}

impl Mosquitto {
    pub fn open() -> Self {
        let mut broker = Self::unstarted();
        broker.start("allow_anonymous true");
        broker
    }

    pub fn unstarted() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = tempfile::tempdir().unwrap();
        // Started by root, it reads its files as a user of its own.
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        Self { child: None, port, folder }
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    pub fn start(&mut self, settings: &str) {
        let file = self.write("conf", &format!("listener {} 127.0.0.1\n{settings}\n", self.port));
        let mut command = Command::new("mosquitto");
        command.arg("-c").arg(file).current_dir(&self.folder).stderr(Stdio::null());
        self.child = Some(command.spawn().expect("mosquitto is on the PATH"));
        wait_until("Mosquitto", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }

    pub fn url(&self) -> String {
        format!("mqtt://127.0.0.1:{}", self.port)
    }
}

impl Drop for Mosquitto {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Wire {
    pub url: String,
    is_cut: watch::Sender<bool>,
}

impl Wire {
    pub fn to(broker: &Mosquitto) -> Self {
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, port) = (format!("mqtt://{}", listener.local_addr().unwrap()), broker.port);
        let (is_cut, cut) = watch::channel(false);
        RUNTIME.spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                let mut cut = cut.clone();
                tokio::spawn(async move {
                    let carry = async {
                        let mut far = tokio::net::TcpStream::connect(("127.0.0.1", port)).await?;
                        tokio::io::copy_bidirectional(&mut near, &mut far).await
                    };
                    tokio::select! { biased; _ = cut.wait_for(|it| *it) => {}, _ = carry => {} }
                });
            }
        });
        Self { url, is_cut }
    }

    pub fn cut(&self, is_cut: bool) {
        self.is_cut.send_replace(is_cut);
    }
}
