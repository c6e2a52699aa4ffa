package timeline

import (
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/keyring"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/internal/token"
)

// Path is followed by KIND/NAMESPACE/NAME/TOKEN/ and one of the two files.
const (
	Path       = "/records/"
	EventsFile = "events.json"
	LogFile    = "agent.log"
)

// Links makes the signed URLs of timelines and logs.
type Links struct {
	Keys   *keyring.Ring
	HubURL string
}

// ClaimsOfAgent change with the binding, so that one cluster's users lose sight of a host that has left it.
func ClaimsOfAgent(agent *v1beta1.Agent, record host.Record) token.Claims {
	return token.Claims{
		Owner:   token.HandleOf([]byte(KindAgent), []byte(agent.Namespace), []byte(agent.Name)),
		Content: token.HandleOf([]byte(record.Binding.Cluster), []byte(strings.Join(record.Released, ","))),
	}
}

// ClaimsOfInfraEnv are revoked with its images.
func ClaimsOfInfraEnv(env *v1beta1.InfraEnv) token.Claims {
	return token.Claims{Owner: overlay.HandleOf(env)}
}

func (l *Links) url(kind, namespace, name string, purpose token.Purpose, claims token.Claims, file string) string {
	return l.HubURL + Path + strings.Join([]string{kind, namespace, name, l.Keys.Active().Sign(purpose, claims), file}, "/")
}

// Fill puts the URLs into an Agent's status.
func (l *Links) Fill(agent *v1beta1.Agent, record host.Record) {
	claims, info := ClaimsOfAgent(agent, record), &agent.Status.DebugInfo
	if info.EventsURL = l.url(KindAgent, agent.Namespace, agent.Name, token.Events, claims, EventsFile); record.HasLogs {
		info.LogsURL = l.url(KindAgent, agent.Namespace, agent.Name, token.Logs, claims, LogFile)
	}
}

// OfInfraEnv returns the URL of an InfraEnv's timeline.
func (l *Links) OfInfraEnv(env *v1beta1.InfraEnv) string {
	return l.url(KindInfraEnv, env.Namespace, env.Name, token.Events, ClaimsOfInfraEnv(env), EventsFile)
}
