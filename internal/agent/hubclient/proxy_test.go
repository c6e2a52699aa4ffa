package hubclient_test

import (
	"testing"

	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/hubclient"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/wire"
)

func TestTheHubIsReachedThroughTheProxyUnlessItsSubnetIsExcepted(t *testing.T) {
	for noProxy, tunnels := range map[string]int32{"198.51.100.0/24": 1, "0.0.0.0/8": 0} {
		hub, proxy := agenttest.NewHub(t, "127.0.0.1", agenttest.ProxiedAddress), agenttest.NewProxy(t)
		hub.Config.Proxy = wire.Proxy{HTTPS: proxy.URL, NoProxy: noProxy}
		client := must.Get(hubclient.New(hub.Config, "secret"))(t)
		host := must.Get(client.Register(t.Context(), wire.Registration{HostID: "a"}))(t)
		if client.Close(); host.Name != "a" || proxy.Tunnels.Load() != tunnels {
			t.Errorf("with %s excepted, %+v came through %d tunnels", noProxy, host, proxy.Tunnels.Load())
		}
	}
}
