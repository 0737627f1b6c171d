package rulefile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries"
)

// Rule files are stored, backed up and shown, so a secret in one is refused, by a problem that does not repeat it.

const (
	secretWord = `(?:[\w-]*(?:password|passwd|token|secret|api[_-]?key|authorization)|pass|credentials|nkey|seed|jwt)`

	// A user or a password, a parameter that is named like a secret, or a chat service's address whose path is one.
	secretURL = `://[^/\s]*@|\w:[^\s/\d]\S*@|^[^\s/]*:[^\s/]*@` +
		`|://\S*[?&](?:` + secretWord + `|key|sig|signature|auth)=` +
		`|://(?:hooks\.slack\.com|discord(?:app)?\.com/api/webhooks|api\.telegram\.org)/`
)

var (
	isSecretWord  = regexp.MustCompile(`(?i)^` + secretWord + `$`).MatchString
	isSecretURL   = regexp.MustCompile(`(?i)` + secretURL).MatchString
	hasConnectors = regexp.MustCompile(`\b(?:sinks?|source|to|url|brokers)["']?\s*:`).Match
	secretOnLine  = regexp.MustCompile(`(?i)` + secretURL + `|\w:[^\s/]+@|PRIVATE KEY|\btls\b.*\bkey["']?\s*:|(?:^|[^\w-])` + secretWord + `["']?\s*[:=]`)
)

// mayHoldSecret reports whether a line must not be shown. It goes by the text, which may not even be YAML.
func (f *file) mayHoldSecret(line int) bool {
	f.index()
	return f.connects && (f.secretLines[line] || secretOnLine.MatchString(string(f.line(line))))
}

// dropSecrets refuses the keys that would hold a secret, and returns the other entries.
func (d *decoder) dropSecrets(entries []entry, isKey func(string) bool) []entry {
	found := false
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		word, _, _ := strings.Cut(e.key.Value, ":") // the space after it may be missing
		word = strings.ToLower(word)
		meant := cmp.Or(queries.Suggest(word, []string{"password", "token", "secret"}), word)
		if isKey(word) || !isSecretWord(meant) && (word != "key" || !isKey("key_file")) {
			return false
		}
		found = true
		d.refuseSecret(e.key.Place, Quote(word)+" would put a secret in the rule file", secretHint(meant, isKey))
		return true
	})
	// Inside {…}, what follows a comma in the secret has become a key.
	return slices.DeleteFunc(entries, func(e entry) bool { return found && isAbsent(e.value) && !isKey(e.key.Value) })
}

func (d *decoder) refuseSecret(at Place, message, hint string) {
	if at.file.secretLines == nil {
		at.file.secretLines = map[int]bool{}
	}
	at.file.secretLines[int(at.line)] = true
	d.fail(at, message, hint)
}

func secretHint(word string, isKey func(string) bool) string {
	files := slices.DeleteFunc([]string{"password_file", "token_file", "secret_file", "credentials_file", "nkey_file", "key_file"},
		func(name string) bool { return !isKey(name) })
	if i := slices.IndexFunc(files, func(name string) bool { return strings.HasSuffix(word, strings.TrimSuffix(name, "_file")) }); i >= 0 {
		files = files[i : i+1]
	}
	if len(files) == 0 {
		return "put it in a file, and name that among the system's own settings, as with password_file"
	}
	return "put it in a file, and name that with " + oneOf(files)
}

// refuseSecretURL reports whether a value is an address with a secret in it.
func (d *decoder) refuseSecretURL(text Text) bool {
	is := isSecretURL(text.Value)
	if is {
		d.refuseSecret(text.Place, "this address has a user, a password or a token in it",
			"take that out, and use username with password_file, or token_file; a webhook's whole URL may be kept in url_file")
	}
	return is
}
