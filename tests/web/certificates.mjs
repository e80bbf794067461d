// A throwaway certificate authority, made with openssl.

import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The paths of a new authority's certificate, and of a certificate and key that it issued for 127.0.0.1. */
export function makeCertificates() {
  const folder = mkdtempSync(join(tmpdir(), "idwell-tls-"));
  function issue(name, ...more) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...key, ...more];
    execFileSync("openssl", args, { cwd: folder, stdio: "pipe" });
  }
  issue("ca");
  const extensions = ["subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE"];
  issue("server", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions.flatMap((text) => ["-addext", text]));

  const [ca, certificate, key] = ["ca.pem", "server.pem", "server.key"].map((name) => join(folder, name));
  const publicKey = new X509Certificate(readFileSync(certificate)).publicKey.export({ type: "spki", format: "der" });
  return {
    ca,
    certificate,
    key,
    /** What tells Chromium to trust this key. */
    pin: createHash("sha256").update(publicKey).digest("base64"),
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}
