//! A scratch Galera cluster.

use crate::{MariaDb, MariaDbOptions, Port};

/// Where Debian's `galera-4`, which its MariaDB depends on, puts the library.
const PROVIDER: &str = "wsrep-provider=/usr/lib/galera/libgalera_smm.so";

/// Two [`MariaDb`]s that both take writes. The first founds the cluster, so it cannot be restarted.
#[derive(Debug)]
pub struct Galera {
    /// The founder, and the node that joined it.
    pub nodes: [MariaDb; 2],
    _ports: [[Port; 3]; 2],
}

impl Galera {
    /// Starts both nodes, and waits until they answer.
    pub fn start() -> Self {
        let ports = [(); 2].map(|()| [(); 3].map(|()| Port::reserve()));
        let settings = |node: usize, known: &str| {
            let [group, increments, copies] = ports[node].each_ref().map(Port::number);
            [
                "wsrep-on".to_owned(),
                PROVIDER.into(),
                "binlog-format=ROW".into(),
                "innodb-autoinc-lock-mode=2".into(),
                format!("wsrep-cluster-address=gcomm://{known}"),
                format!("wsrep-node-address=127.0.0.1:{group}"),
                format!("wsrep-sst-receive-address=127.0.0.1:{copies}"),
                format!(
                    "wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{group};\
                     ist.recv_addr=127.0.0.1:{increments};gcache.size=4M;gcache.page_size=4M"
                ),
            ]
        };
        let founder = settings(0, "");
        let joiner = settings(1, &format!("127.0.0.1:{}", ports[0][0].number()));
        let [founder, joiner] = [&founder, &joiner].map(|all| all.each_ref().map(String::as_str));
        let nodes = [
            MariaDb::start_with(MariaDbOptions { settings: &founder, tls: None }),
            MariaDb::empty(MariaDbOptions { settings: &joiner, tls: None }),
        ];
        Self { nodes, _ports: ports }
    }
}
