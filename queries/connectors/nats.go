package connectors

// NATS is how to reach NATS servers.
type NATS struct {
	URLs []string `json:"url"`
	TLS  *TLS     `json:"tls,omitempty"`
	Login
	TokenFile       string `json:"token_file,omitempty"`
	CredentialsFile string `json:"credentials_file,omitempty"`
	NKeyFile        string `json:"nkey_file,omitempty"`
}

// A NATSSource reads a JetStream stream.
type NATSSource struct {
	NATS
	Stream   string   `json:"stream"`
	Subjects []string `json:"subjects,omitempty"` // none for all
}

// A NATSSink publishes to JetStream.
type NATSSink struct {
	NATS
	Subject Pattern `json:"subject"`
}
