package discovery

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/rackwake/rackwake/internal/usertext"
)

// PullSecret checks a Docker config and returns it in one spelling. Errors
// never quote a credential.
func PullSecret(data []byte) ([]byte, error) {
	data = usertext.Clean(data)
	var config struct {
		Auths map[string]struct {
			Auth string `json:"auth"`
		} `json:"auths"`
	}
	if json.Unmarshal(data, &config) != nil || len(config.Auths) == 0 {
		return nil, errors.New(`it is not JSON like {"auths":{"REGISTRY":{"auth":"…"}}}; store the pull secret as you were given it`)
	}
	for _, registry := range slices.Sorted(maps.Keys(config.Auths)) {
		auth := config.Auths[registry].Auth
		if plain, err := base64.StdEncoding.DecodeString(auth); auth != "" && (err != nil || !bytes.Contains(plain, []byte(":"))) {
			return nil, fmt.Errorf("the auth of %q is not USER:PASSWORD in base64; correct it", usertext.Printable(registry, 260))
		}
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	return compact.Bytes(), err
}

// Registries checks a registries.conf and returns it in one spelling.
func Registries(text string) ([]byte, error) {
	if blank(text) {
		return nil, errors.New("it is missing or empty; add it")
	}
	data := usertext.Clean([]byte(text))
	if err := toml.Unmarshal(data, &struct{}{}); err != nil {
		return nil, fmt.Errorf("it is not TOML: %w", err)
	}
	return data, nil
}
