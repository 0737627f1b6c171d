package rulefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/queries/connectors"
)

var webAddress = address("http", "https")

var httpKeys = slices.Concat([]key[connectors.HTTP]{
	nested("tls", &tlsSection, func(h *connectors.HTTP) **connectors.TLS { return &h.TLS }),
	setting("token_file", (*decoder).secretFile, func(h *connectors.HTTP) *string { return &h.TokenFile }),
	setting("timeout", (*decoder).wait, func(h *connectors.HTTP) *time.Duration { return &h.Timeout }),
}, within(loginKeys, func(h *connectors.HTTP) *connectors.Login { return &h.Login }))

var webhookSection = section[connectors.WebhookSink]{
	name: "a webhook", example: "{url: URL}",
	keys: append([]key[connectors.WebhookSink]{
		setting("url", one(webAddress), func(s *connectors.WebhookSink) *string { return &s.URL }),
		setting("url_file", (*decoder).secretFile, func(s *connectors.WebhookSink) *string { return &s.URLFile }),
		setting("secret_file", (*decoder).secretFile, func(s *connectors.WebhookSink) *string { return &s.SecretFile }),
		setting("headers", (*decoder).headers, func(s *connectors.WebhookSink) *map[string]connectors.Pattern { return &s.Headers }),
	}, within(httpKeys, func(s *connectors.WebhookSink) *connectors.HTTP { return &s.HTTP })...),
	check: func(d *decoder, s *connectors.WebhookSink, w written) {
		d.exactlyOne(w, "a webhook", "keep one of them", "url", "url_file")
		d.checkHTTP(w, s.URL)
	},
}

var alertmanagerSection = section[connectors.AlertmanagerSink]{
	name: "an Alertmanager sink", example: "{url: http://HOST:9093}",
	keys: append([]key[connectors.AlertmanagerSink]{
		required(setting("url", several("url", webAddress), func(s *connectors.AlertmanagerSink) *[]string { return &s.URLs })),
		setting("resend", (*decoder).wait, func(s *connectors.AlertmanagerSink) *time.Duration { return &s.Resend }),
	}, within(httpKeys, func(s *connectors.AlertmanagerSink) *connectors.HTTP { return &s.HTTP })...),
	check: func(d *decoder, s *connectors.AlertmanagerSink, w written) { d.checkHTTP(w, s.URLs...) },
}

var prometheusSection = section[connectors.PrometheusSink]{
	name: "a Prometheus sink", example: "prometheus: {} for the defaults",
	keys: []key[connectors.PrometheusSink]{
		setting("prefix", one(prefixFlaw), func(s *connectors.PrometheusSink) *string { return &s.Prefix }),
		setting("max_series", count, func(s *connectors.PrometheusSink) *int { return &s.MaxSeries }),
	},
}

func (d *decoder) checkHTTP(w written, urls ...string) {
	mayBeSecure := func(url string) bool { return !strings.HasPrefix(strings.ToLower(url), "http:") }
	if tls := w.among("tls"); len(tls) > 0 && !slices.ContainsFunc(urls, mayBeSecure) {
		d.fail(tls[0].Place, `"tls" has no effect on an http:// URL`, "write https://, or remove it")
	}
	d.needs(w, "password_file", "username", "")
	d.atMostOne(w, "keep one way to log in", "username", "token_file")
}

func prefixFlaw(prefix string) (cause, hint string) {
	if !isLabelName(prefix) {
		return "no metric's name starts so", labelNameHint
	}
	return "", ""
}

var (
	isHeaderName = regexp.MustCompile("^[a-zA-Z0-9!#$%&'*+.^_`|~-]+$").MatchString

	// The HTTP client sets these itself, and would ignore or trip over a second.
	framingHeaders = []string{"connection", "content-length", "host", "te", "trailer", "transfer-encoding", "upgrade"}
)

func (d *decoder) headers(e entry) (headers map[string]connectors.Pattern) {
	entries, _ := d.mapping(e.value, "headers", "write {NAME: VALUE, …}")
	seen := map[string]Place{}
	for _, h := range entries {
		name, folded := h.key.Value, strings.ToLower(h.key.Value)
		before, _, _ := strings.Cut(name, ":")
		switch first, repeated := seen[folded]; {
		case isSecretWord(before):
			d.refuseSecret(h.key.Place, "the header "+Quote(before)+" would put a secret in the rule file",
				"use token_file for a bearer token, username with password_file for basic authentication, or secret_file for a signature")
		case !isHeaderName(name):
			d.fail(h.key.Place, Quote(name)+" cannot name a header", "use letters, digits and -")
		case slices.Contains(framingHeaders, folded):
			d.fail(h.key.Place, "the header "+Quote(name)+" is set by eddyq", "remove it")
		case repeated:
			d.fail(h.key.Place, fmt.Sprintf("duplicate header %s, first at %s", Quote(name), first.Position()), "the names of headers ignore case")
		default:
			if headers == nil {
				headers = map[string]connectors.Pattern{}
			}
			seen[folded], headers[name] = h.key.Place, pattern(nil)(d, h)
		}
	}
	return headers
}
