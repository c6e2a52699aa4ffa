package ignition

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/vincent-petithory/dataurl"

	"github.com/rackwake/rackwake/internal/usertext"
)

// FileIn returns the content of a file that AddFile put into a config.
func FileIn(config []byte, path string) ([]byte, error) {
	var parsed struct {
		Storage struct {
			Files []struct {
				Path     string
				Contents struct{ Source string }
			}
		}
	}
	if err := json.Unmarshal(config, &parsed); err != nil {
		return nil, err
	}
	for _, file := range parsed.Storage.Files {
		if file.Path == path {
			content, err := dataurl.DecodeString(file.Contents.Source)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return content.Data, nil
		}
	}
	return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
}

// InlineAuthorities returns, as PEM, the CAs that the config itself holds for Ignition's own fetches.
func (c *Config) InlineAuthorities() (bundle string) {
	var parsed struct {
		Ignition struct {
			Security struct {
				TLS struct{ CertificateAuthorities []struct{ Source string } }
			}
		}
	}
	if text, err := c.Marshal(); err != nil || json.Unmarshal(text, &parsed) != nil {
		return ""
	}
	for _, authority := range parsed.Ignition.Security.TLS.CertificateAuthorities {
		if content, err := dataurl.DecodeString(authority.Source); err == nil {
			certificates, _ := usertext.Certificates(string(content.Data)) // Ignition gets the override itself, and judges it.
			bundle += usertext.EncodeCertificates(certificates...)
		}
	}
	return bundle
}
