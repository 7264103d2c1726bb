//! Landlock: what agentd gives up before it reads its first message.

use crate::api::Confinement;
use anyhow::Result;
use contracts::Home;
use reqwest::Url;
use std::path::PathBuf;

/// What the C library reads to look up a host name.
const RESOLVER_FILES: [&str; 10] = [
    "/etc/hosts",
    "/etc/host.conf",
    "/etc/resolv.conf",
    "/etc/nsswitch.conf",
    "/etc/gai.conf",
    "/etc/ld.so.cache",
    "/run/systemd/resolve",
    "/lib",
    "/lib64",
    "/usr/lib",
];
const DNS_PORT: u16 = 53;

/// Everything else is denied.
#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Landlock reads it"))]
struct Allowed {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    sockets_in: Vec<PathBuf>,
    tcp_ports: Vec<u16>,
    udp_ports: Vec<u16>,
}

pub fn agentd(home: &Home, models: &[Url], bridge_ports: &[u16]) -> Result<Confinement> {
    let (shared, tcp_ports): (Vec<u16>, Vec<u16>) = models
        .iter()
        .filter_map(Url::port_or_known_default)
        .partition(|port| bridge_ports.contains(port));
    let mut allowed = Allowed {
        write: vec![home.agent()],
        sockets_in: vec![home.run()],
        tcp_ports,
        ..Allowed::default()
    };
    if models.iter().any(|url| url.domain().is_some()) {
        allowed.read.extend(RESOLVER_FILES.map(PathBuf::from));
        allowed.udp_ports.push(DNS_PORT);
    }
    let mut confinement = restrict(allowed)?;
    if confinement.network {
        confinement.notes.extend(shared.iter().map(|port| {
            format!("port {port} is a robot bridge's too, so the model on it cannot be reached")
        }));
    }
    confinement.notes.iter().for_each(|note| tracing::warn!("{note}"));
    Ok(confinement)
}

/// The keeper replaces one file, so it needs that file's folder, and a rule covers all beneath it.
pub fn keeper(home: &Home) -> Result<()> {
    let linked_to = home.places().canonicalize().ok();
    let folder = linked_to.as_deref().and_then(|file| file.parent()).unwrap_or(home.root());
    restrict(Allowed { write: vec![folder.into(), home.agent()], ..Allowed::default() }).map(drop)
}

fn unconfined(why: &str) -> Confinement {
    Confinement { notes: vec![format!("agentd is not confined: {why}")], ..Confinement::default() }
}

#[cfg(not(target_os = "linux"))]
fn restrict(_: Allowed) -> Result<Confinement> {
    Ok(unconfined("only Linux has Landlock"))
}

#[cfg(target_os = "linux")]
fn restrict(allowed: Allowed) -> Result<Confinement> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, LandlockStatus, NetPort, Ruleset, RulesetAttr,
        RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
    };
    fn ports(
        ports: &[u16],
        access: AccessNet,
    ) -> impl Iterator<Item = Result<NetPort, RulesetError>> {
        ports.iter().map(move |port| Ok(NetPort::new(*port, access)))
    }
    // Older kernels enforce the part that they know.
    const NEWEST: ABI = ABI::V10;
    let threads = std::fs::read_dir("/proc/self/task").map_or(1, Iterator::count);
    let read = AccessFs::ReadFile | AccessFs::ReadDir;
    let write = AccessFs::WriteFile | AccessFs::Truncate | AccessFs::MakeReg | AccessFs::RemoveFile;
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST))?
        .handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp | AccessNet::ConnectSendUdp)?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(&allowed.read, read | AccessFs::ResolveUnix))?
        .add_rules(path_beneath_rules(&allowed.write, read | write))?
        .add_rules(path_beneath_rules(&allowed.sockets_in, AccessFs::ResolveUnix))?
        .add_rules(ports(&allowed.tcp_ports, AccessNet::ConnectTcp))?
        .add_rules(ports(&allowed.udp_ports, AccessNet::ConnectSendUdp))?
        .restrict_self()?;

    let LandlockStatus::Available { effective_abi, .. } = status.landlock else {
        return Ok(unconfined("this kernel has no Landlock, or it is switched off"));
    };
    let network = effective_abi >= ABI::V4;
    let gaps = [
        (!network, "Landlock before Linux 6.7 cannot keep agentd from the robot's ports"),
        (threads > 1, "a thread that started before Landlock was applied is not confined"),
    ];
    let notes = gaps.iter().filter(|(open, _)| *open).map(|(_, note)| note.to_string()).collect();
    Ok(Confinement { files: true, network, tcp_ports: allowed.tcp_ports, notes })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use std::fs;
    use std::io::ErrorKind::PermissionDenied;
    use std::net::{TcpListener, TcpStream};
    use std::os::unix::net::{UnixListener, UnixStream};

    /// Landlock binds the thread that asks for it, so the rest of the test run stays free.
    #[test]
    fn the_kernel_keeps_a_confined_agent_to_its_folder_its_socket_and_its_model() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::new(folder.path());
        for made in [home.agent(), home.daemon(), home.run()] {
            fs::create_dir(made).unwrap();
        }
        fs::write(home.operator_token(), "secret").unwrap();
        let _socket = UnixListener::bind(home.socket()).unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [model, bridge, other] = listeners.each_ref().map(|each| each.local_addr().unwrap());
        let urls = [model, bridge].map(|at| Url::parse(&format!("http://{at}/v1")).unwrap());

        let confined = move || {
            let report = agentd(&home, &urls, &[bridge.port()]).unwrap();
            fs::write(home.agent().join("own"), "kept").unwrap();
            UnixStream::connect(home.socket()).unwrap();
            TcpStream::connect(model).unwrap();
            let denied = |error: Option<std::io::Error>| {
                error.is_some_and(|error| error.kind() == PermissionDenied)
            };
            assert_eq!(denied(fs::read(home.operator_token()).err()), report.files);
            assert_eq!(denied(fs::read_dir(home.daemon()).err()), report.files);
            assert_eq!(denied(fs::write(home.settings(), "").err()), report.files);
            for file in [home.zones(), home.trust(), home.places()] {
                assert_eq!(denied(fs::write(file, "").err()), report.files);
            }
            assert_eq!(denied(fs::remove_file(home.socket()).err()), report.files);
            assert_eq!(denied(TcpStream::connect(bridge).err()), report.network);
            assert_eq!(denied(TcpStream::connect(other).err()), report.network);
        };
        std::thread::spawn(confined).join().unwrap();
    }

    #[test]
    fn a_keeper_whose_file_has_a_folder_of_its_own_reaches_nothing_else_in_the_home() {
        let folder = tempfile::tempdir().unwrap();
        let (home, own) = (Home::new(folder.path()), folder.path().join("places"));
        for made in [home.agent(), home.daemon(), own.clone()] {
            fs::create_dir(made).unwrap();
        }
        fs::write(home.operator_token(), "secret").unwrap();
        fs::write(own.join("linked.toml"), site::DEFAULT_PLACES).unwrap();
        std::os::unix::fs::symlink("places/linked.toml", home.places()).unwrap();

        let confined = move || {
            keeper(&home).unwrap();
            let edit = places::Edit::Delete { place: "charger".into() };
            places::edit(&home.places(), &edit, &Default::default()).unwrap();
            places::first_seen::load(&home, Some("a map")).unwrap();
            [fs::read(home.operator_token()).is_err(), fs::write(home.settings(), "").is_err()]
        };
        let denied = std::thread::spawn(confined).join().unwrap();
        let has_landlock = std::thread::spawn(|| restrict(Allowed::default()).unwrap().files);
        assert_eq!(denied, [has_landlock.join().unwrap(); 2]);
    }
}
