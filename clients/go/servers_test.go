package idwell

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAWrongConfigIsRefusedWithoutARequestOrItsSecrets(t *testing.T) {
	for i, spoil := range []func(*Config){
		func(c *Config) { c.Servers = nil },
		func(c *Config) { c.Servers[1] = "a.test:7480" },
		func(c *Config) { c.Servers[1] = "http://user:secret@a.test" },
		func(c *Config) { c.Servers[1] = "http://a.test?token=secret" },
		func(c *Config) { c.Token = "secret\n" },
		func(c *Config) { c.Wait = -1 },
		func(c *Config) { c.RequestTimeout = -1 },
		func(c *Config) { c.BlockSize = 1<<30 + 1 },
	} {
		var f fake
		config := f.config()
		spoil(&config)
		_, err := OpenTickets(background, "invoices", config)
		wantCode(t, err, "invalid_argument")
		if shown := fmt.Sprint(err, config); len(f.seen()) > 0 || strings.Contains(shown, "secret") {
			t.Errorf("case %d made %d requests, and shows %s", i, len(f.seen()), shown)
		}
	}
}

func TestTheFaultThatTellsMostGivesTheCode(t *testing.T) {
	const busy, off = `{"cause":"busy","detail":"full"}`, `{"cause":"spans_off","detail":"off"}`
	type answer struct {
		status int
		body   string
	}
	for _, c := range []struct {
		a, b    answer
		code    string
		refused bool
	}{
		{answer{503, busy}, answer{404, off}, "busy", false},
		{answer{404, off}, answer{503, busy}, "busy", false},
		{answer{404, off}, answer{404, off}, "spans_off", true},
		{answer{404, "<html>"}, answer{404, off}, "spans_off", false},
		{answer{400, "<html>"}, answer{304, ""}, "protocol", false},
		{answer{400, `{"cause":"invalid_argument"}`}, answer{503, busy}, "invalid_argument", true},
	} {
		f := fake{fault: func(r *http.Request) (*http.Response, error) {
			if r.URL.Host == "a.test" {
				return reply(c.a.status, c.a.body)
			}
			return reply(c.b.status, c.b.body)
		}}
		config, tickets := f.config(), Tickets{}
		s := newServers("/v1/blocks/pool:invoices", config)
		ok, refused := s.tryEach(background, background, request{http.MethodPost, tickets.blockQuery, tickets.takeBlock})
		if cause, _ := s.failure(); ok || refused != c.refused || cause.Code != c.code {
			t.Errorf("%+v: got %v, refused %v", c, cause, refused)
		}
	}
}

func TestNoVerbAndNoEchoShowsAToken(t *testing.T) {
	var f fake
	config := f.config()
	ids := must(OpenSnowflakes(background, "orders", config))
	f.failWith(func(r *http.Request) (*http.Response, error) {
		return nil, fmt.Errorf("cannot send %s with %s", r.URL, r.Header.Get("Authorization"))
	})
	err := ids.Close()
	if wantCode(t, err, "unreachable"); !strings.Contains(err.Error(), "b.test/prefix/v1/spans/pool:orders") {
		t.Errorf("%v lacks the transport's reason", err)
	}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		for _, value := range []any{config, &config, ids, ids.supply.servers, err, err.(*Error).Unwrap()} {
			if shown := fmt.Sprintf(verb, value); strings.Contains(shown, "secret") {
				t.Errorf("%s shows %s", verb, shown)
			}
		}
	}
}
