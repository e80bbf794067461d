/** Why a call failed. A later call works once the cause has passed. */
export class IdwellError extends Error {
  override readonly name = "IdwellError";

  constructor(
    /**
     * The cause, for programs. It is either a server's, such as `busy`, `store`, `not_found` or `unauthorized`, or one
     * of the client's own: `unreachable`, `protocol`, `clock`, `exhausted`, `closed` and `invalid_argument`.
     */
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
