package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const kafkaVersion = "4.4.0"

const kafkaProject = `<project><modelVersion>4.0.0</modelVersion><groupId>lakegate</groupId><artifactId>broker</artifactId><version>1</version>
<dependencies><dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>` + kafkaVersion + `</version></dependency></dependencies></project>`

const kafkaSettings = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:%[2]d
listeners=PLAINTEXT://127.0.0.1:%[1]d,CONTROLLER://127.0.0.1:%[2]d
controller.listener.names=CONTROLLER
log.dirs=data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
`

// Kafka is a running broker.
type Kafka struct {
	Addr string

	t       T
	java    []string
	dir     string
	process *process
}

// StartKafka runs a broker from Maven's artifacts until the test ends.
func StartKafka(t T) *Kafka {
	t.Helper()
	need(t, "java")
	prefix, err := installed("kafka-"+kafkaVersion, func(prefix string) error {
		project := filepath.Join(prefix, "pom.xml")
		if _, err := prepareDir(prefix); err != nil {
			return err
		}
		if err := os.WriteFile(project, []byte(kafkaProject), 0o644); err != nil {
			return err
		}
		return runInstaller("mvn", "-q", "-B", "-f", project, "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+prefix)
	})
	check(t, err)
	ports, err := freePorts(2)
	check(t, err)
	k := &Kafka{
		Addr: fmt.Sprintf("127.0.0.1:%d", ports[0]), t: t, dir: t.TempDir(),
		java: []string{"java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true", "-cp", filepath.Join(prefix, "*")},
	}
	check(t, os.WriteFile(filepath.Join(k.dir, "server.properties"), fmt.Appendf(nil, kafkaSettings, ports[0], ports[1]), 0o600))
	format := k.launch("kafka.tools.StorageTool", "format", "-t", "bGFrZWdhdGUtdGVzdC0wMQ", "-c", "server.properties")
	if <-format.exited; format.err != nil {
		t.Fatalf("formatting Kafka's storage: %v\n%s", format.err, format.log())
	}
	k.Start()
	t.Cleanup(k.Kill)
	return k
}

func (k *Kafka) launch(args ...string) *process {
	p, err := launch{argv: append(k.java[:len(k.java):len(k.java)], args...), env: Environ(), dir: k.dir, logPath: filepath.Join(k.dir, "log"), orphaned: "KILL"}.start()
	check(k.t, err)
	return p
}

// Kill ends the broker as kill -9 does.
func (k *Kafka) Kill() { _ = k.process.stop(syscall.SIGKILL) }

// Start runs a broker that has been killed again, with its address and its data.
func (k *Kafka) Start() {
	k.t.Helper()
	k.process = k.launch("kafka.Kafka", "server.properties")
	check(k.t, k.process.await(func() error {
		client, err := kgo.NewClient(kgo.SeedBrokers(k.Addr))
		if err != nil {
			return err
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return client.Ping(ctx)
	}))
}
