package redisstore_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

// The ACL permissions that docs/redis.md lists as required.
const (
	requiredPermissions = "+@read +@write +@scripting +@transaction +@connection -@dangerous +time +info +wait +role"
	clusterPermissions  = " +cluster|slots +cluster|shards +cluster|nodes +cluster|myid"
)

// requireOpenError asserts that Open fails permanently, with an error that contains substring but not the
// password.
func requireOpenError(t *testing.T, url, substring string) {
	t.Helper()
	st, err := redisstore.Open(t.Context(), url)
	if err == nil {
		st.Close()
	}
	requireError(t, err, nil, substring)
	require.NotErrorIs(t, err, store.ErrUnavailable)
	require.NotContains(t, err.Error(), "hunter2")
}

func requireRoundTrip(t *testing.T, st store.Store) {
	t.Helper()
	require.NoError(t, commitBatch(st, "s", &store.Batch{NewVersion: 1}))
	require.NoError(t, swapRow(st, "k", "", "v"))
	requireRow(t, st, "k", "v")
}

func TestOpen_RejectsUnsafeServers(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "maxmemory-policy allkeys-lru")
	openStore(t, server.URL())
	server.MustRun("CONFIG", "SET", "maxmemory", "100mb")
	requireOpenError(t, server.URL(), "allkeys-lru")
	server.MustRun("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
	openStore(t, server.URL())

	requireOpenError(t, "redis+cluster://"+server.Addr, "not a cluster")
	requireOpenError(t, redistest.StartReplica(t, server.Addr).URL(), "is a replica")
	requireOpenError(t, redistest.StartSentinel(t, server.Addr).URL(), "redis+sentinel://")
	server.MustRun("SET", "laurel:layout", "2")
	changes := server.ReadInfoField("rdb_changes_since_last_save")
	requireOpenError(t, server.URL(), `layout version "2"`)
	require.Equal(t, changes, server.ReadInfoField("rdb_changes_since_last_save"), "rejecting a newer layout must not write")

	cluster := redistest.StartCluster(t)
	requireOpenError(t, cluster.Primaries[0].URL(), "redis+cluster://")
	cluster.Primaries[2].MustRun("CONFIG", "SET", "maxmemory", "100mb", "maxmemory-policy", "allkeys-lfu")
	requireOpenError(t, "redis+cluster://"+cluster.Primaries[0].Addr, cluster.Primaries[2].Addr+": its maxmemory-policy allkeys-lfu")
}

func TestOpen_UsesUserDatabaseAndPrefix(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t,
		"user ada on >hunter2 ~game:* "+requiredPermissions,
		"user bob on >hunter2 ~game:* +@all -zrem -xtrim")
	url := "redis://ada:hunter2@" + server.Addr + "/3?prefix=game:"
	requireRoundTrip(t, openStore(t, url))
	require.Empty(t, server.ReadInfoField("db0"))
	require.NotEmpty(t, server.ReadInfoField("db3"))
	requireOpenError(t, strings.Replace(url, "hunter2", "hunter22", 1), "WRONGPASS")
	requireOpenError(t, strings.Replace(url, "game:", "other:", 1), "NOPERM")
	requireOpenError(t, strings.Replace(url, "ada", "bob", 1), "XTRIM, ZREM")
	requireRoundTrip(t, openStore(t, url+"second:"))
}

func TestOpen_UsesSentinelCredentials(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	set.Primary.MustRun(strings.Fields("ACL SETUSER ada on >other ~laurel:* " + requiredPermissions)...)
	for _, sentinel := range set.Sentinels {
		sentinel.MustRun("ACL", "SETUSER", "watcher", "on", ">hunter2", "&*", "+@all")
	}
	url := strings.Replace(set.URL(), "://", "://ada:other@", 1) + "/1?sentinel_username=watcher&sentinel_password=hunter2"
	requireRoundTrip(t, openStore(t, url))
	requireOpenError(t, url+"2", "WRONGPASS")
}

// writeCertificate writes a self-signed certificate for 127.0.0.1, and its key.
func writeCertificate(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certFile, keyFile
}

func TestOpen_SupportsTLSInEveryTopology(t *testing.T) {
	t.Parallel()
	cert, key := writeCertificate(t)
	config := []string{"port 0", "tls-port $PORT", "tls-cert-file " + cert, "tls-key-file " + key, "tls-ca-cert-file " + cert}
	files := "?tls_ca=" + cert + "&tls_cert=" + cert + "&tls_key=" + key

	server := redistest.StartSingle(t, config...)
	requireRoundTrip(t, openStore(t, "rediss://"+server.Addr+files))
	requireOpenError(t, "rediss://"+server.Addr, "certificate")
	requireOpenError(t, "rediss://"+server.Addr+files+"&tls_server_name=elsewhere", "elsewhere")

	pair, err := tls.LoadX509KeyPair(cert, key)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	requireRow(t, openStore(t, server.URL(), redisstore.WithTLS(&tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}})), "k", "v")

	sentinel := redistest.StartSentinel(t, server.Addr, append(config, "tls-replication yes")...)
	requireRow(t, openStore(t, "rediss+sentinel://"+sentinel.Addr+"/"+redistest.SentinelName+files), "k", "v")

	node := redistest.StartSingle(t, slices.Concat(config, []string{"cluster-enabled yes", "cluster-port $BUS", "tls-cluster yes"})...)
	node.MustRun("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	node.MustRun(strings.Fields("ACL SETUSER ada on >hunter2 ~laurel:* " + requiredPermissions + clusterPermissions)...)
	requireRoundTrip(t, openStore(t, "rediss+cluster://ada:hunter2@"+node.Addr+files+"&timeout=30s"))
	require.Zero(t, countCalls(node, "wait"), "a cluster without replicas must not run WAIT")
}

func TestNew_ValidatesOptionsAndLeavesClientOpen(t *testing.T) {
	t.Parallel()
	set := redistest.StartSentinelSet(t)
	option := rueidis.ClientOption{InitAddress: []string{set.Sentinels[0].Addr}}
	option.Sentinel.MasterSet = redistest.SentinelName
	client, err := rueidis.NewClient(option)
	require.NoError(t, err)
	defer client.Close()

	_, err = redisstore.New(t.Context(), client)
	requireError(t, err, nil, "WithSentinels")
	_, err = redisstore.New(t.Context(), client, redisstore.WithReplicas(-1))
	requireError(t, err, nil, "replicas is -1")
	st, err := redisstore.New(t.Context(), client, redisstore.WithSentinels(option), redisstore.WithPrefix("mine:"))
	require.NoError(t, err)
	requireRoundTrip(t, st)
	require.NoError(t, st.Close())
	value, err := client.Do(t.Context(), client.B().Hget().Key("mine:{s}:rows:plain").Field("k").Build()).ToString()
	require.NoError(t, err)
	require.Equal(t, "v", value)
}
