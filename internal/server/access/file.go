package access

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	minLength  = 16 // nothing slows guessing down, so a token must be too long to guess
	hashPrefix = "sha256:"
	example    = "such as: dashboard read,params TOKEN"
)

// parse reads a tokens file, and reports every line that is wrong.
func parse(path, text string) ([]*Token, error) {
	var tokens []*Token
	var problems []error
	lines, number := map[digest]int{}, 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number++
		fields := strings.Fields(line)
		if comment := slices.IndexFunc(fields, func(f string) bool { return f[0] == '#' }); comment >= 0 {
			fields = fields[:comment]
		}
		if len(fields) == 0 {
			continue
		}
		token, err := parseToken(fields)
		if err == nil && lines[token.digest] > 0 {
			err = fmt.Errorf("the same token is on line %d: give it all its roles on one line", lines[token.digest])
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", path, number, err))
			continue
		}
		tokens, lines[token.digest] = append(tokens, token), number
	}
	if len(tokens)+len(problems) == 0 {
		return nil, fmt.Errorf("%s: there are no tokens: write one on each line, %s", path, example)
	}
	return tokens, errors.Join(problems...)
}

func parseToken(fields []string) (*Token, error) {
	if len(fields) != 3 {
		return nil, fmt.Errorf("expected 3 fields, but got %d: a name, roles and a token, %s", len(fields), example)
	}
	roles, err := parseRoles(fields[1])
	if err != nil {
		return nil, err
	}
	sum, err := parseSecret(fields[2])
	return &Token{Name: fields[0], Roles: roles, digest: sum}, err
}

func parseSecret(secret string) (digest, error) {
	if digits, hashed := strings.CutPrefix(secret, hashPrefix); hashed {
		sum, err := hex.DecodeString(digits)
		if err != nil || len(sum) != sha256.Size {
			return digest{}, errors.New(`sha256: must be followed by 64 hex digits, as printf %s "$TOKEN" | sha256sum prints them`)
		}
		if digest(sum) == sha256.Sum256(nil) {
			return digest{}, errors.New("this is the hash of an empty token: was the variable set when it was hashed?")
		}
		return digest(sum), nil
	}
	if strings.ContainsFunc(secret, notInToken) {
		return digest{}, errors.New("a token has only letters, digits and -._~+/= and no quotes; a hashed one is sha256:HEX")
	}
	if len(secret) < minLength {
		return digest{}, fmt.Errorf("the token is shorter than %d characters: make one with openssl rand -hex 32", minLength)
	}
	return sha256.Sum256([]byte(secret)), nil
}

// notInToken follows RFC 6750. It keeps a hash of another kind, such as bcrypt's, from being taken for the token itself.
func notInToken(c rune) bool {
	return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-._~+/=", c)
}
