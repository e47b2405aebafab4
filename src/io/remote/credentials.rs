//! Lends files, commands and HTTP to the library that finds AWS credentials. Its interface is async, but nothing here waits that way.

use std::{process::Command, sync::Arc, time::Duration};

use bytes::Bytes;
use reqsign_core::{CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, OsEnv, Result, Sleep};
use ureq::http::{Request, Response};

use super::transport::Transport;

/// Outside AWS, the service that gives a machine its role never answers.
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
struct System(Arc<Transport>);

pub(super) fn context(transport: &Arc<Transport>) -> Context {
    let system = System(transport.clone());
    let context = Context::new().with_env(OsEnv).with_crypto(reqsign_crypto_rustcrypto::RustCryptoProvider::new());
    context
        .with_file_read(system.clone())
        .with_command_execute(system.clone())
        .with_sleep(system.clone())
        .with_http_send(system)
}

fn failure(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::unexpected(error.to_string()).with_source(error)
}

impl FileRead for System {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        std::fs::read(path).map_err(failure)
    }
}

impl CommandExecute for System {
    async fn command_execute<'a>(&'a self, program: &'a str, arguments: &'a [&'a str]) -> Result<CommandOutput> {
        let output = Command::new(program).args(arguments).output().map_err(failure)?;
        Ok(CommandOutput { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr: output.stderr })
    }
}

impl Sleep for System {
    async fn sleep(&self, duration: Duration) -> Result<()> {
        std::thread::sleep(duration);
        Ok(())
    }
}

impl HttpSend for System {
    async fn http_send(&self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let url = url::Url::parse(&request.uri().to_string()).map_err(failure)?;
        let (agent, request) =
            (self.0.agent(&url).map_err(|setback| Error::unexpected(setback.cause))?, request.map(Vec::from));
        // Only the services of the machine itself speak plain HTTP, and their secrets must not pass a proxy.
        let request = match url.scheme() {
            "http" => agent.configure_request(request).proxy(None).timeout_connect(Some(METADATA_TIMEOUT)).build(),
            _ => request,
        };
        let (parts, mut body) = agent.run(request).map_err(failure)?.into_parts();
        Ok(Response::from_parts(parts, body.read_to_vec().map_err(failure)?.into()))
    }
}
