package idwell

import (
	"fmt"
	"strings"
	"unicode"
)

// The codes that the client gives by itself.
const (
	codeClock           = "clock"
	codeClosed          = "closed"
	codeExhausted       = "exhausted"
	codeInvalidArgument = "invalid_argument"
	codeProtocol        = "protocol"
	codeUnreachable     = "unreachable"
)

const redacted = "[redacted]"

// An Error says why a call failed. A failed call issues nothing, and the
// generator works again once the cause has passed.
type Error struct {
	// Code names the cause, for programs. It is either a server's, such as
	// "busy", "clock", "store", "not_found", "spans_off" or "unauthorized", or
	// one of the client's own:
	//
	//   - "unreachable": no server answered.
	//   - "protocol": a reply was not idwell's, or was not safe to use.
	//   - "clock": the clock is too far behind the last ID, or past each new span.
	//   - "exhausted": the wait ran out in a full tick, or other calls took every ticket.
	//   - "closed": the generator is closed.
	//   - "invalid_argument": the Config, the pool's name or an ID is wrong.
	//
	// When a context ends a wait, Code still says why the call was waiting.
	Code string

	// Message explains the cause, for people. It never holds a token.
	Message string

	wrapped error
}

// Error returns the code and the message, on one line.
func (e *Error) Error() string {
	return "idwell: " + e.Code + ": " + e.Message
}

// Unwrap returns the context's error if the caller's context ended the call,
// or else the network's error if there was one.
func (e *Error) Unwrap() error {
	return e.wrapped
}

// endedBy returns a copy of e for one caller, with that caller's context's error if there is one.
func (e Error) endedBy(contextErr error) error {
	if contextErr != nil {
		e.Message, e.wrapped = fmt.Sprintf("%s (%v)", e.Message, contextErr), contextErr
	}
	return &e
}

func invalid(format string, args ...any) error {
	return &Error{Code: codeInvalidArgument, Message: fmt.Sprintf(format, args...)}
}

// printable keeps a server's text from forging a log's lines or driving a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
