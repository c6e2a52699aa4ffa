//go:build linux

// Package network brings up the built-in image's network and keeps it up: a
// static one if the image has one for this host, else DHCP on every card.
package network

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/hardware"
	"github.com/rackwake/rackwake/internal/netconfig"
)

// Links are read often until there is an address.
const eagerInterval, restingInterval = 200 * time.Millisecond, time.Second

// Options configure Run.
type Options struct {
	// Hosts are the static networks that the image carries.
	Hosts []*netconfig.Host
	// ResolvConf is the file that gets the name servers.
	ResolvConf string
	Log        *slog.Logger
	// Observe is told of every change.
	Observe func(Status)
}

// manager's state belongs to Run's goroutine. Others send it their news.
type manager struct {
	Options
	news    chan func()
	workers sync.WaitGroup

	cards map[int]card
	// static is the chosen network, if any. planned is set once the links have been reset for it.
	static  *netconfig.Host
	planned bool
	devices map[string]*device
	// resolver is what ResolvConf holds.
	resolver string
	status   Status
}

// device is an interface of the plan.
type device struct {
	netconfig.Interface
	link       netlink.Link
	configured bool
	trouble    error
	// stop ends the DHCP clients, and is nil when none runs.
	stop       context.CancelFunc
	leases     [leaseSources]lease
	advertised advertised
}

// The places from which an interface learns.
const (
	fromDHCP4 = iota
	fromDHCP6
	fromAdverts
	leaseSources
)

// Run keeps the network up until ctx ends. A card that appears later is taken
// in, and may change which static network applies.
func Run(ctx context.Context, o Options) error {
	m := &manager{Options: o, news: make(chan func()), cards: map[int]card{}, devices: map[string]*device{}}
	loopback, err := netlink.LinkByName("lo")
	if err == nil {
		err = netlink.LinkSetUp(loopback)
	}
	if err != nil {
		return describe(err, "bring up the loopback interface")
	}
	for _, family := range []string{"ipv4", "ipv6"} {
		// Without it, an unplugged card only delays the fall back to another.
		_ = os.WriteFile("/proc/sys/net/"+family+"/conf/all/ignore_routes_with_linkdown", []byte("1"), 0o644)
	}
	adverts, err := openAdverts()
	if err != nil {
		return describe(err, "listen to routers")
	}
	defer m.workers.Wait()
	m.workers.Go(func() { followAdverts(ctx, adverts, func(a advert) { m.send(ctx, func() { m.takeAdvert(a) }) }) })
	for {
		// A list that changed while it was read is read again soon.
		if err := m.converge(ctx); err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
			m.Log.Warn("cannot set up the network", "error", err)
		}
		interval := eagerInterval
		if m.status.Ready {
			interval = restingInterval
		}
		select {
		case <-ctx.Done():
			return nil
		case take := <-m.news:
			take()
		case <-time.After(interval):
		}
	}
}

// send runs take in Run's goroutine, unless ctx ends first.
func (m *manager) send(ctx context.Context, take func()) {
	select {
	case m.news <- func() {
		if ctx.Err() == nil {
			take()
		}
	}:
	case <-ctx.Done():
	}
}

func (m *manager) converge(ctx context.Context) error {
	links, err := netlink.LinkList()
	if err != nil {
		return err
	}
	if m.takeStock(links) || !m.planned {
		m.choosePlan(links)
		if links, err = netlink.LinkList(); err != nil {
			return err
		}
	}
	plan := m.plan(links)
	for _, i := range plan.Active() {
		d := m.devices[i.Name]
		if d == nil {
			d = &device{Interface: i}
			m.devices[i.Name] = d
		}
		d.trouble = m.bringUp(d, links, plan)
		m.runDHCP(ctx, d)
	}
	m.raiseSpareCards(links, plan)
	return m.publish()
}

// takeStock reports whether cards have come or gone.
func (m *manager) takeStock(links []netlink.Link) (changed bool) {
	present := map[int]card{}
	for _, link := range links {
		if index := link.Attrs().Index; hardware.IsCard(link) {
			c, known := m.cards[index]
			if !known {
				c, changed = adopt(link), true
			}
			present[index] = c
		}
	}
	changed = changed || len(present) != len(m.cards)
	m.cards = present
	return changed
}

func (m *manager) choosePlan(links []netlink.Link) {
	var macs []string
	for _, c := range m.cards {
		macs = append(macs, c.mac)
	}
	static := netconfig.Select(m.Hosts, macs)
	if m.planned && reflect.DeepEqual(static, m.static) {
		return
	}
	m.Log.Info("setting up the network", "static", static != nil, "macs", macs)
	for _, d := range m.devices {
		d.release()
	}
	for _, link := range links {
		if err := reset(link); err != nil {
			m.Log.Warn("cannot reset an interface", "name", link.Attrs().Name, "error", err)
		}
	}
	m.static, m.planned, m.devices = static, true, map[string]*device{}
}

func (m *manager) plan(links []netlink.Link) *netconfig.Host {
	if m.static != nil {
		return m.static
	}
	plan := &netconfig.Host{}
	for _, link := range links {
		if _, ok := m.cards[link.Attrs().Index]; ok {
			plan.Interfaces = append(plan.Interfaces, netconfig.Interface{
				Name: link.Attrs().Name, Type: netconfig.Ethernet,
				IPv4: netconfig.IP{Enabled: true, DHCP: true}, IPv6: netconfig.IP{Enabled: true, DHCP: true, Autoconf: true},
			})
		}
	}
	maps.DeleteFunc(m.devices, func(name string, d *device) bool {
		gone := plan.Interface(name) == nil
		if gone {
			d.release()
		}
		return gone
	})
	return plan
}

// find returns the link that an interface stands for, or nil.
func (m *manager) find(i netconfig.Interface, links []netlink.Link) netlink.Link {
	var byOtherName netlink.Link
	for _, link := range links {
		c, isCard := m.cards[link.Attrs().Index]
		switch {
		case isCard != (i.Type == netconfig.Ethernet):
		case i.MAC != "":
			if c.mac == i.MAC {
				return link
			}
		case link.Attrs().Name == i.Name:
			return link
		case byOtherName == nil && slices.Contains(c.names, i.Name):
			byOtherName = link
		}
	}
	return byOtherName
}

func (m *manager) bringUp(d *device, links []netlink.Link, plan *netconfig.Host) (err error) {
	link := m.find(d.Interface, links)
	if d.link != nil && (link == nil || link.Attrs().Index != d.link.Attrs().Index) {
		d.release()
	}
	d.link = link
	controller, parent := m.devices[d.Controller], m.devices[d.Parent]
	if controller != nil && controller.link == nil || parent != nil && parent.link == nil {
		return nil // That one tells of its own trouble.
	}
	var controllerLink, parentLink netlink.Link
	if controller != nil {
		controllerLink = controller.link
	}
	if parent != nil {
		parentLink = parent.link
	}
	if link == nil && d.Type == netconfig.Ethernet {
		return missingCard(d.Interface)
	} else if link == nil {
		if d.link, err = create(d.Interface, parentLink); err != nil {
			return err
		}
	}
	if !d.configured {
		err = configure(d.link, d.Interface, controllerLink, plan)
		d.configured = err == nil
	}
	return err
}

// raiseSpareCards brings up the cards that a static network leaves out, with
// no address, so that the inventory shows which have a cable.
func (m *manager) raiseSpareCards(links []netlink.Link, plan *netconfig.Host) {
	for _, link := range links {
		attrs := link.Attrs()
		if _, isCard := m.cards[attrs.Index]; !isCard || attrs.RawFlags&unix.IFF_UP != 0 ||
			slices.ContainsFunc(plan.Interfaces, func(i netconfig.Interface) bool { return m.find(i, links) == link }) {
			continue
		}
		if setIPv6(attrs.Name, netconfig.IP{}) == nil {
			_ = netlink.LinkSetUp(link) // The inventory then shows it as down.
		}
	}
}

func (d *device) stopDHCP() {
	if d.stop != nil {
		d.stop()
		d.stop = nil
	}
}

func (d *device) release() {
	d.stopDHCP()
	*d = device{Interface: d.Interface}
}

// runDHCP starts afresh whenever the carrier returns, since the cable may lead elsewhere now.
func (m *manager) runDHCP(ctx context.Context, d *device) {
	if d.link == nil || d.link.Attrs().RawFlags&unix.IFF_LOWER_UP == 0 {
		d.stopDHCP()
		return
	}
	if d.stop != nil {
		return
	}
	ctx, d.stop = context.WithCancel(ctx)
	link := d.link
	start := func(source int, ip netconfig.IP, keep func(context.Context, netlink.Link, func(lease))) {
		if ip.DHCP {
			m.workers.Go(func() { keep(ctx, link, func(next lease) { m.send(ctx, func() { m.takeLease(d, source, ip, next) }) }) })
		}
	}
	start(fromDHCP4, d.IPv4, keepDHCP4)
	start(fromDHCP6, d.IPv6, keepDHCP6)
}

func (m *manager) takeLease(d *device, source int, ip netconfig.IP, next lease) {
	next = next.accepted(d.Interface, ip, d.link.Attrs().Index)
	if old := d.leases[source].address; old != next.address {
		m.Log.Info("the lease changed", "interface", d.link.Attrs().Name, "from", old, "to", next.address)
		// The kernel drops an interface's static routes with its last address.
		d.configured = false
	}
	next.trouble = errors.Join(next.trouble, replace(d.link, d.leases[source], next))
	d.leases[source] = next
}

func (m *manager) takeAdvert(a advert) {
	for _, d := range m.devices {
		if d.link != nil && d.link.Attrs().Index == a.index {
			d.leases[fromAdverts] = d.advertised.take(a, time.Now()).accepted(d.Interface, d.IPv6, a.index)
		}
	}
}
