package names

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Key is the form in which names are compared: in lower case, with single
// spaces between words and none around them, and with accents encoded in one way.
// PLINK 2's #FID and #IID have the keys of FID and IID, since their # only marks the header.
func Key(name string) string {
	key := strings.ToLower(ExactKey(name))
	if key == "#fid" || key == "#iid" {
		return key[1:]
	}
	return key
}

// ExactKey is [Key] with the case of the letters kept.
func ExactKey(name string) string { return strings.Join(strings.Fields(norm.NFKC.String(name)), " ") }

// Resembles reports whether what was typed is part of a name, or differs from it
// in one short stretch, as after a typing error.
func Resembles(typed, name string) bool {
	if len(typed) >= 3 && strings.Contains(name, typed) {
		return true
	}
	allowed := min(len(typed)/2, 2)
	for typed != "" && name != "" && typed[0] == name[0] {
		typed, name = typed[1:], name[1:]
	}
	for typed != "" && name != "" && typed[len(typed)-1] == name[len(name)-1] {
		typed, name = typed[:len(typed)-1], name[:len(name)-1]
	}
	return max(len(typed), len(name)) <= allowed
}
