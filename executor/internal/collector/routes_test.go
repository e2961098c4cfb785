package collector

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const serviceName = "landfall-collector.landfall.svc.cluster.local"

type namedCollector struct {
	executorv1.UnimplementedExecutorServiceServer
	name string
}

func (c namedCollector) Claim(context.Context, *executorv1.ClaimRequest) (*executorv1.ClaimResponse, error) {
	return &executorv1.ClaimResponse{Task: &executorv1.Task{Container: c.name}}, nil
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serveCollector(t *testing.T, name string) (address, ca string) {
	identity, err := trust.Generate(filepath.Join(t.TempDir(), "tls"), nil)
	if err != nil {
		t.Fatal(err)
	}
	listener, server := listen(t), grpc.NewServer(grpc.Creds(credentials.NewTLS(identity.Server("h2"))))
	executorv1.RegisterExecutorServiceServer(server, namedCollector{name: name})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String(), base64.StdEncoding.EncodeToString(identity.Authorities())
}

// serveDNS knows serviceName alone, as 127.0.0.1.
func serveDNS(t *testing.T) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			var message dnsmessage.Message
			n, client, err := conn.ReadFrom(packet)
			if err != nil || message.Unpack(packet[:n]) != nil {
				return
			}
			message.Response, message.Authoritative = true, true
			if q := message.Questions[0]; q.Type == dnsmessage.TypeA && q.Name.String() == serviceName+"." {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			reply, _ := message.Pack()
			_, _ = conn.WriteTo(reply, client)
		}
	}()
	return conn.LocalAddr().String()
}

func TestCollectorIsReachedByWhicheverRouteWorks(t *testing.T) {
	system := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("this pod has no DNS")
	}}
	t.Cleanup(func() { net.DefaultResolver = system })

	ours, ca := serveCollector(t, "ours")
	stranger, _ := serveCollector(t, "a stranger")
	silent, dns := listen(t).Addr().String(), serveDNS(t)
	_, port, _ := net.SplitHostPort(ours)
	byName := net.JoinHostPort(serviceName, port)
	for name, config := range map[string]Config{
		"its IP":                              {Address: byName, IPs: ours},
		"its second IP":                       {Address: byName, IPs: silent + "," + ours},
		"the cluster's DNS, as its IP is old": {Address: byName, IPs: silent, NameServers: dns},
		"the same, as another has the IP":     {Address: byName, IPs: stranger, NameServers: dns},
		"its address, as another has the IP":  {Address: ours, IPs: stranger},
	} {
		t.Run(name, func(t *testing.T) {
			config.CA = ca
			client, err := Dial(config, slog.New(slog.NewTextHandler(t.Output(), nil)))
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			session, err := client.Claim(ctx, &executorv1.ClaimRequest{})
			if err != nil || session.Task.GetContainer() != "ours" {
				t.Errorf("got %v, %v", session, err)
			}
		})
	}
}
