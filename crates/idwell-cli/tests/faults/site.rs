//! The store of a run, whose server a replica can replace.

use idwell_testkit::{Etcd, MariaDb, PgBouncer, Postgres, Proxy, Replicated, Server};

pub enum Site {
    Postgres(Postgres),
    /// PgBouncer reaches the primary through the proxy, so it outlasts a failover.
    PgBouncer(Box<PgBouncer>, Proxy),
    MariaDb(MariaDb),
    Etcd(Etcd),
}

impl Site {
    pub fn behind_pgbouncer(postgres: Postgres) -> Self {
        let proxy = Proxy::to(postgres.port());
        Self::PgBouncer(Box::new(PgBouncer::through(proxy.port(), postgres)), proxy)
    }

    /// What the nodes connect to.
    pub fn server(&self) -> &dyn Server {
        match self {
            Self::Postgres(server) => server,
            Self::PgBouncer(server, _) => &**server,
            Self::MariaDb(server) => server,
            Self::Etcd(server) => server,
        }
    }

    /// A replica that gets no later write.
    pub fn lagging_replica(&self) -> Self {
        match self {
            Self::Postgres(primary) => Self::Postgres(lagging(primary)),
            Self::PgBouncer(bouncer, _) => Self::Postgres(lagging(&bouncer.postgres)),
            Self::MariaDb(primary) => Self::MariaDb(lagging(primary)),
            Self::Etcd(_) => panic!("etcd has no asynchronous replicas"),
        }
    }

    pub fn fail_over_to(&mut self, replica: Self) {
        match (self, replica) {
            (Self::Postgres(primary), Self::Postgres(replica)) => replace(primary, replica),
            (Self::MariaDb(primary), Self::MariaDb(replica)) => replace(primary, replica),
            (Self::PgBouncer(bouncer, proxy), Self::Postgres(replica)) => {
                replace(&mut bouncer.postgres, replica);
                proxy.point_at(bouncer.postgres.port());
            }
            _ => panic!("the replica is of another kind"),
        }
    }
}

fn lagging<S: Replicated>(primary: &S) -> S {
    let replica = primary.replica();
    replica.stop_receiving();
    replica
}

fn replace<S: Replicated>(primary: &mut S, replica: S) {
    primary.kill();
    replica.promote();
    *primary = replica;
}
