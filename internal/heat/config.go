package heat

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// maxRequestBytes is several times a whole overcloud's request.
const maxRequestBytes = 32 << 20

// tunable comes before the user's settings, and fixed after them.
const tunable = `[DEFAULT]
convergence_engine = false
rpc_response_timeout = 600
max_nested_stack_depth = 10
max_resources_per_stack = -1
max_json_body_size = %d
max_template_size = 4194304
[yaql]
memory_quota = 900000
limit_iterators = 9000
`

// The fake transport works within one process only. Left to itself, Heat listens on every address.
const fixed = `[DEFAULT]
transport_url = fake://
num_engine_workers = 1
deferred_auth_method = password
keystone_backend = heat.engine.clients.os.keystone.fake_keystoneclient.FakeKeystoneClient
default_deployment_signal_transport = HEAT_SIGNAL
auth_encryption_key = %[1]s
environment_dir = environment.d
host = localhost
log_dir = .
log_file = heat.log
use_syslog = false
use_journal = false
use_stderr = false
[heat_all]
enabled_services = api,engine
[heat_api]
bind_host = 127.0.0.1
bind_port = %[2]d
workers = 1
[database]
connection = sqlite:///heat.db
sqlite_synchronous = false
[paste_deploy]
flavor = noauth
api_paste_config = paste.ini
[noauth]
token_response = token.json
[oslo_messaging_notifications]
driver = noop
`

const paste = `[pipeline:heat-api-noauth]
pipeline = faultwrap noauth context versionnegotiation apiv1app
[filter:noauth]
paste.filter_factory = heat.common.noauth:filter_factory
[filter:context]
paste.filter_factory = heat.common.context:ContextMiddleware_filter_factory
[filter:faultwrap]
paste.filter_factory = heat.common.wsgi:filter_factory
heat.filter_factory = heat.api.openstack:faultwrap_filter
[filter:versionnegotiation]
paste.filter_factory = heat.common.wsgi:filter_factory
heat.filter_factory = heat.api.openstack:version_negotiation_filter
[app:apiv1app]
paste.app_factory = heat.common.wsgi:app_factory
heat.app_factory = heat.api.openstack.v1:API
`

const token = `{"token": {
"methods": ["password"], "expires_at": "2999-01-01T00:00:00.000000Z", "roles": [{"id": "admin", "name": "admin"}],
"project": {"id": "admin", "name": "admin", "domain": {"id": "default", "name": "Default"}},
"user": {"id": "admin", "name": "admin", "domain": {"id": "default", "name": "Default"}},
"catalog": [{"type": "orchestration", "name": "heat", "id": "heat",
  "endpoints": [{"id": "public", "interface": "public", "region": "regionOne", "region_id": "regionOne", "url": %q}]}]
}}`

// configure writes Heat's files, and returns the arguments that name them. Paths are
// relative to the folder, so that its name need not be quoted.
func configure(dir, custom, url string, port int) ([]string, error) {
	err := os.Mkdir(filepath.Join(dir, "environment.d"), 0o700)
	for name, text := range map[string]string{
		"tunable.conf": fmt.Sprintf(tunable, maxRequestBytes),
		"custom.conf":  custom,
		"fixed.conf":   fmt.Sprintf(fixed, (rand.Text() + rand.Text())[:32], port),
		"paste.ini":    paste,
		"token.json":   fmt.Sprintf(token, url),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return []string{"--config-file", "tunable.conf", "--config-file", "custom.conf", "--config-file", "fixed.conf"}, err
}
