package rulefile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/eddyq/eddyq/queries/connectors"
)

var natsKeys = slices.Concat([]key[connectors.NATS]{
	required(setting("url", several("url", address("nats", "tls", "ws", "wss")), func(n *connectors.NATS) *[]string { return &n.URLs })),
	nested("tls", &tlsSection, func(n *connectors.NATS) **connectors.TLS { return &n.TLS }),
	setting("token_file", (*decoder).secretFile, func(n *connectors.NATS) *string { return &n.TokenFile }),
	setting("credentials_file", (*decoder).secretFile, func(n *connectors.NATS) *string { return &n.CredentialsFile }),
	setting("nkey_file", (*decoder).secretFile, func(n *connectors.NATS) *string { return &n.NKeyFile }),
}, within(loginKeys, func(n *connectors.NATS) *connectors.Login { return &n.Login }))

var natsSourceSection = section[connectors.NATSSource]{
	name: "a NATS source", example: "{url: nats://HOST, stream: STREAM}",
	keys: append(within(natsKeys, func(s *connectors.NATSSource) *connectors.NATS { return &s.NATS }),
		required(setting("stream", one(natsStreamFlaw), func(s *connectors.NATSSource) *string { return &s.Stream })),
		setting("subjects", several("a subject", natsFilterFlaw), func(s *connectors.NATSSource) *[]string { return &s.Subjects }),
	),
	check: func(d *decoder, _ *connectors.NATSSource, w written) { d.checkNATS(w) },
}

var natsSinkSection = section[connectors.NATSSink]{
	name: "a NATS sink", example: "{url: nats://HOST, subject: SUBJECT}",
	keys: append(within(natsKeys, func(s *connectors.NATSSink) *connectors.NATS { return &s.NATS }),
		required(setting("subject", pattern(natsSubjectFlaw), func(s *connectors.NATSSink) *connectors.Pattern { return &s.Subject })),
	),
	check: func(d *decoder, _ *connectors.NATSSink, w written) { d.checkNATS(w) },
}

func (d *decoder) checkNATS(w written) {
	d.needs(w, "password_file", "username", "")
	d.atMostOne(w, "keep one way to log in", "username", "token_file", "credentials_file", "nkey_file")
}

func natsStreamFlaw(name string) (cause, hint string) {
	if strings.ContainsAny(name, ` .*>/\`) {
		return `a stream's name has no space, and none of . * > / \`, "name the JetStream stream here, and its subjects under subjects"
	}
	return "", ""
}

func natsFilterFlaw(subject string) (cause, hint string) {
	switch tokens := strings.Split(subject, "."); {
	case strings.ContainsFunc(subject, unicode.IsSpace):
		return "it has a space", ""
	case slices.Contains(tokens, ""):
		return "it has an empty token", "put one dot between tokens, and none at an end"
	case slices.Contains(tokens[:len(tokens)-1], ">"):
		return "> can only be the last token", "* stands for one token"
	}
	return "", ""
}

const wildcardHint = "wildcards are for subscribers; write {COLUMN} for a part that varies"

func natsSubjectFlaw(subject string) (cause, hint string) {
	if strings.ContainsAny(subject, "*>") {
		return "it has a wildcard", wildcardHint
	}
	return natsFilterFlaw(subject)
}
