package idwell

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Config holds a generator's options. Only Servers is required. A generator
// copies what it needs as it opens, so one Config can open several.
type Config struct {
	// Servers are base URLs, such as "https://ids.example/prefix", of servers
	// on one store. The generator tries them in turn, and stays with one that
	// works. A URL may not have a user, a password, a query or a fragment.
	Servers []string

	// Token is the bearer token, if the servers have one.
	Token string

	// Fields pins node fields, such as "datacenter", to values. The server
	// leases the other fields. Tickets ignore it.
	Fields map[string]uint64

	// Wait is the longest that opening, or a call to Next, waits. Zero means 5 s.
	Wait time.Duration

	// RequestTimeout limits each request, with its reply's body. Zero means 2 s.
	// Keep it below Wait, so that a call outlasts a server that hangs.
	RequestTimeout time.Duration

	// Now reads the wall clock, and must be safe for concurrent use. Nil means
	// time.Now. Uniqueness does not rest on it, and no wait is timed by it.
	Now func() time.Time

	// BlockSize is how many tickets to reserve at a time, up to 2^30. Zero
	// follows demand: the first block has 32, and later ones are sized to last
	// 40 s. Snowflakes ignore it.
	BlockSize int64

	// HTTPClient sends the requests: set it for a private CA or a proxy. Its
	// CheckRedirect is not used, since no redirect is followed. Nil means a
	// client of the generator's own, which heeds HTTPS_PROXY and the like.
	HTTPClient *http.Client
}

// Format prints c without its secrets, whatever the verb. The fmt package
// cannot call it for a Config in an unexported field, so hold a pointer there.
func (c Config) Format(f fmt.State, _ rune) {
	if c.Token != "" {
		c.Token = redacted
	}
	c.Servers = append([]string(nil), c.Servers...)
	for i, server := range c.Servers {
		if strings.ContainsAny(server, "@?#") {
			c.Servers[i] = redacted
		}
	}
	type withoutMethods Config
	fmt.Fprintf(f, "%+v", withoutMethods(c))
}

// resolve checks c, and fills in the defaults.
func (c *Config) resolve() error {
	switch {
	case len(c.Servers) == 0:
		return invalid("Config.Servers is empty; give the URL of a server")
	case c.Token != strings.TrimSpace(printable(c.Token)):
		return invalid("Config.Token has a control character, or a space at one end; trim it")
	case c.Wait < 0 || c.RequestTimeout < 0:
		return invalid("Config.Wait is %v and Config.RequestTimeout is %v; neither may be negative", c.Wait, c.RequestTimeout)
	case c.BlockSize < 0 || c.BlockSize > largestBlock:
		return invalid("Config.BlockSize is %d; it must be from 0 to 2^30", c.BlockSize)
	}
	for i, server := range c.Servers {
		// These messages give the index, since a URL that is refused may hold a password.
		parsed, err := url.Parse(server)
		if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
			return invalid("Config.Servers[%d] is not an http:// or https:// URL with a host", i)
		}
		if strings.ContainsAny(server, "@?#") {
			return invalid("Config.Servers[%d] has a user, a password, a query or a fragment; a token goes in Config.Token", i)
		}
	}

	if c.Wait == 0 {
		c.Wait = 5 * time.Second
	}
	if c.RequestTimeout == 0 {
		c.RequestTimeout = 2 * time.Second
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	return nil
}
