package certificates

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

const year = 365 * 24 * time.Hour

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// namespace stands in for an API server. test/cluster has controllers race on a real one.
type namespace struct {
	dynamic.ResourceInterface

	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
	writes  int
}

func newNamespace() *namespace {
	n := &namespace{objects: map[string]*unstructured.Unstructured{}}
	n.applyChart("localhost,127.0.0.1")
	return n
}

func (n *namespace) applyChart(hosts string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	public := &unstructured.Unstructured{}
	public.SetName("landfall-ca")
	public.SetAnnotations(map[string]string{hostsAnnotation: hosts})
	n.objects["landfall-ca"] = public
}

// Get answers late, so that controllers which start together all act on what is out of date.
func (n *namespace) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	defer time.Sleep(time.Millisecond)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.objects[name] == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return n.objects[name].DeepCopy(), nil
}

func (n *namespace) Apply(ctx context.Context, _ string, object *unstructured.Unstructured, _ metav1.ApplyOptions, _ ...string) (*unstructured.Unstructured, error) {
	return n.Update(ctx, object, metav1.UpdateOptions{})
}

func (n *namespace) Update(_ context.Context, object *unstructured.Unstructured, _ metav1.UpdateOptions, _ ...string) (*unstructured.Unstructured, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if last := n.objects[object.GetName()]; last != nil && last.GetResourceVersion() != object.GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{}, object.GetName(), errors.New("it has changed"))
	}
	n.writes++
	object.SetResourceVersion(strconv.Itoa(n.writes))
	n.objects[object.GetName()] = object.DeepCopy()
	return object, nil
}

func (n *namespace) controller() *Controller {
	return &Controller{name: "landfall", secrets: n, configMaps: n}
}

func (n *namespace) published(t *testing.T) string {
	public, err := n.Get(t.Context(), "landfall-ca", metav1.GetOptions{})
	check(t, err)
	return field(public, trust.AuthoritiesFile)
}

// accepts gives the error, if any, of a client that has the authorities.
func accepts(t *testing.T, authorities, host string, server *trust.Identity) error {
	config, err := trust.Client([]byte(authorities))
	check(t, err)
	shown, err := server.Server().GetCertificate(&tls.ClientHelloInfo{})
	check(t, err)
	_, err = shown.Leaf.Verify(x509.VerifyOptions{Roots: config.RootCAs, DNSName: host})
	return err
}

// giveAuthority stores one of the kind that Helm makes.
func giveAuthority(t *testing.T, n *namespace) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Made by Helm"}, NotBefore: time.Now(), NotAfter: time.Now().Add(10 * year),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	given := trust.Pair{
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		Key:         string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}
	check(t, n.controller().write(t.Context(), secret{name: "landfall-authority"}, contents{pair: given}))
	return given.Certificate
}

func TestReplicasThatStartTogetherShareOneAuthority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNamespace()
		identities, failures := make([]*trust.Identity, 8), make([]error, 8)
		var starting sync.WaitGroup
		for i := range identities {
			starting.Go(func() { identities[i], failures[i] = n.controller().Start(t.Context()) })
		}
		starting.Wait()
		check(t, errors.Join(failures...))
		for _, identity := range identities {
			check(t, accepts(t, n.published(t), "127.0.0.1", identity))
		}
		if n.writes != 3 {
			t.Errorf("three objects took %d writes", n.writes)
		}
	})
}

func TestRenewalsCutNobodyOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNamespace()
		first, controller := giveAuthority(t, n), n.controller()
		check(t, controller.StoreAuthority(t.Context()))
		delete(n.objects, "landfall-authority")
		identity, err := controller.Start(t.Context())
		check(t, err)
		// Each client goes on for four years with the authority that it was given.
		known := []string{first}
		for range 25 * 4 {
			time.Sleep(year / 4)
			check(t, controller.reconcile(t.Context()))
			known = append(known, n.published(t))
			for _, authorities := range known[max(0, len(known)-4*4):] {
				check(t, accepts(t, authorities, trust.Name, identity))
			}
		}
	})
}

func TestRunningControllerTakesNewHostsAndPutsBackWhatWasRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNamespace()
		controller := n.controller()
		identity, err := controller.Start(t.Context())
		check(t, err)
		before := n.published(t)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = controller.Run(ctx) })
		n.applyChart("*.example.com")
		time.Sleep(checkPeriod + time.Second)
		stop()
		running.Wait()
		check(t, accepts(t, before, "workflows.example.com", identity))
		if accepts(t, before, "localhost", identity) == nil || n.published(t) != before {
			t.Error("the old host is still in the certificate, or the ConfigMap lacks the authority")
		}
	})
}

func TestDamagedAuthorityIsNeverReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNamespace()
		_, err := n.controller().Start(t.Context())
		check(t, err)
		check(t, unstructured.SetNestedField(n.objects["landfall-ca-key"].Object, "", "data", trust.KeyFile))
		identity, err := n.controller().Start(t.Context())
		check(t, err)
		check(t, accepts(t, n.published(t), trust.Name, identity))

		delete(n.objects, "landfall-certificate")
		if _, err := n.controller().Start(t.Context()); err == nil || !strings.Contains(err.Error(), "Secret landfall-ca-key is damaged") || n.writes != 3 {
			t.Errorf("got %v, after %d writes", err, n.writes)
		}
	})
}
