//! The commands that issue IDs.

use std::io;

use idwell::internal::values::parse_field;
use idwell::{Error, ErrorKind, Id, Result};

use super::Session;
use crate::service::{self, Batch, Form, Item};
use crate::transport::Stream;

/// JavaScript clients turn an integer reply into a number, which is exact only below this.
const SAFE_INTEGERS: u64 = 1 << 53;

impl<S: Stream> Session<'_, S> {
    pub(super) async fn get(&mut self, arguments: &[&[u8]]) {
        let issued = match arguments {
            [kind, fields @ ..] => self.issue(kind, fields, 1, Form::Text).await,
            [] => Err(usage("GET KIND [FIELD=VALUE…] [scope=TEXT]")),
        };
        match issued.and_then(|mut batch| batch.next()) {
            Ok(item) => self.replies.item(item),
            Err(error) => self.fail(&error),
        }
    }

    pub(super) async fn incr(&mut self, arguments: &[&[u8]]) {
        let issued = match arguments {
            [kind] => self.issue(kind, &[], 1, Form::Integer).await,
            _ => Err(usage("INCR KIND")),
        };
        match issued.and_then(|mut batch| batch.next()) {
            Ok(Item::Id(Id::Integer(id @ ..SAFE_INTEGERS))) => self.replies.integer(id),
            Ok(_) => self.fail(
                &Error::argument(
                    "INCR is only for integers below 2^53, since some clients round larger ones",
                )
                .with_help("use GET, which gives a string"),
            ),
            Err(error) => self.fail(&error),
        }
    }

    pub(super) async fn ids(&mut self, arguments: &[&[u8]]) -> io::Result<()> {
        let issued = async {
            let [kind, count, fields @ ..] = arguments else {
                return Err(usage("IDS KIND N [FIELD=VALUE…] [scope=TEXT]"));
            };
            self.issue(kind, fields, service::count(&String::from_utf8_lossy(count))?, Form::Text).await
        };
        match issued.await {
            Err(error) => self.fail(&error),
            Ok(mut batch) => {
                self.replies.array(batch.left());
                while batch.left() > 0 {
                    self.replies.item(batch.next().map_err(io::Error::other)?);
                    self.replies.send_if_backed_up().await?;
                }
            }
        }
        Ok(())
    }

    async fn issue(&mut self, kind: &[u8], options: &[&[u8]], count: usize, form: Form) -> Result<Batch> {
        if let Some((_, source)) =
            self.recent.as_mut().filter(|(recent, _)| recent == kind && options.is_empty())
        {
            return self.service.issue(source, count, None, form).await;
        }
        Box::pin(async {
            let (name, mut pins, mut scope) = (String::from_utf8_lossy(kind), Vec::new(), None);
            for option in options.iter().map(|option| String::from_utf8_lossy(option)) {
                match option.strip_prefix("scope=") {
                    // A layout may have a field of that name.
                    Some(text) if !self.service.has_field(&name, "scope").await? => {
                        service::set_scope(&mut scope, text)?
                    }
                    _ => pins.push(parse_field(&option)?),
                }
            }
            let mut source = self.service.source(&name, pins).await?;
            let batch = self.service.issue(&mut source, count, scope.as_deref(), form).await;
            self.recent = options.is_empty().then(|| (kind.to_vec(), source));
            batch
        })
        .await
    }

    fn fail(&mut self, error: &Error) {
        let is_callers = matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::NotFound);
        self.refuse(
            error.kind().as_str(),
            &format!("{} {error:#}", if is_callers { "ERR" } else { "TRYAGAIN" }),
        );
    }
}

fn usage(form: &str) -> Error {
    Error::argument(format!("wrong number of arguments; the form is {form}"))
}
