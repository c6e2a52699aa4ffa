package firstboot

import (
	"bytes"
	"encoding/base64"
	"regexp"
)

var callHomeLines = regexp.MustCompile(`(?m)^url='?([^'\n]+)'?\ntoken='?([^'\n]+)'?$`)

// ScriptIn returns our script from the user-data that CloudInit made, for whatever stands in for a first boot.
func ScriptIn(userData []byte) []byte {
	_, rest, _ := bytes.Cut(userData, []byte(`filename="`+scriptName+`"`))
	encoded, _, _ := bytes.Cut(rest, []byte("--"))
	script, _ := base64.StdEncoding.DecodeString(string(encoded)) // Anything else holds no script.
	return script
}

// CallHomeIn returns where that script calls home, if it does.
func CallHomeIn(userData []byte) (url, token string, calls bool) {
	match := callHomeLines.FindSubmatch(ScriptIn(userData))
	if match == nil {
		return "", "", false
	}
	return string(match[1]), string(match[2]), true
}
