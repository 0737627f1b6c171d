package connectors

import "time"

// HTTP is how to call a web server.
type HTTP struct {
	TLS *TLS `json:"tls,omitempty"`
	Login
	TokenFile string        `json:"token_file,omitempty"` // a bearer token
	Timeout   time.Duration `json:"timeout,omitempty"`    // of one request; 0 for the default
}

// A WebhookSink posts batches of results.
type WebhookSink struct {
	HTTP
	URL        string             `json:"url,omitempty"`
	URLFile    string             `json:"url_file,omitempty"` // instead, for a URL that is a secret
	SecretFile string             `json:"secret_file,omitempty"`
	Headers    map[string]Pattern `json:"headers,omitempty"`
}

// An AlertmanagerSink sends alerts to every replica of an Alertmanager.
type AlertmanagerSink struct {
	HTTP
	URLs   []string      `json:"url"`
	Resend time.Duration `json:"resend,omitempty"` // 0 for the default
}

// A PrometheusSink shows relations as gauges.
type PrometheusSink struct {
	Prefix    string `json:"prefix,omitempty"`
	MaxSeries int    `json:"max_series,omitempty"` // 0 for the default
}
