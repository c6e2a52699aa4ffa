package discovery

import "github.com/rackwake/rackwake/internal/ignition"

// Network is the static configuration that an image carries.
type Network struct{}

func (n Network) compact() ([]byte, error) { return nil, nil }

func (n Network) addToCoreOS(*ignition.Config, bool, int64) ([]ignition.Entry, error) {
	return nil, nil
}

// NetworksTar returns every host's keyfiles, for people to read.
func NetworksTar(compact []byte) ([]byte, error) { return compact, nil }
