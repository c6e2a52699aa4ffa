// Package usertext reads text as people really save it, and makes text from
// hosts safe to show.
package usertext

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean decodes UTF-16 that has a byte-order mark, drops the mark, and turns
// CRLF and CR into LF.
func Clean(data []byte) []byte {
	if decoded, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// CleanString is Clean for a string.
func CleanString(text string) string { return string(Clean([]byte(text))) }

// Printable returns one line of at most limit bytes, with nothing in it that
// a terminal would act on.
func Printable(text string, limit int) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsPrint(r):
			return r
		}
		return -1
	}, text))
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return strings.TrimSpace(text[:limit])
}

var localEnd = regexp.MustCompile(`\b(tcp|udp) \S+:\d+->`)

// Steady drops the local port from an error's text, so that the same trouble reads the same.
func Steady(text string) string { return localEnd.ReplaceAllString(text, "$1 ") }

// List splits a comma-separated value, dropping blanks.
func List(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// ShellQuote makes text one word of a POSIX shell command.
func ShellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
