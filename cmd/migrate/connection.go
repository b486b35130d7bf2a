package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/plan"
)

type connectionFlags struct {
	brokers, registry, file string
	properties              []string
}

func (f *connectionFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.brokers, "brokers", "", "Kafka brokers as `host:port,...` ($MIGRATE_BROKERS; default localhost:9092)")
	flags.StringVar(&f.registry, "registry", "", "schema registry `URL` ($MIGRATE_REGISTRY; default http://localhost:8081)")
	flags.StringVar(&f.file, "config", "", "client.properties `file`, for Java or librdkafka ($MIGRATE_CONFIG)")
	flags.StringArrayVarP(&f.properties, "property", "X", nil, "one connection setting as `key=value`; may be repeated")
}

// config applies the precedence: a flag beats a variable, which beats the file. -X counts as a flag.
func (f *connectionFlags) config(getenv func(string) string) (connect.Config, error) {
	config := connect.Config{File: cmp.Or(f.file, getenv("MIGRATE_CONFIG")), Properties: map[string]string{}}
	for i, property := range f.properties {
		key, value, ok := strings.Cut(property, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			// It is not quoted, since it may be a password.
			return config, usageErrorf("-X number %d is not key=value", i+1)
		}
		config.Properties[key] = value
	}
	set := config.Properties
	if brokers := cmp.Or(f.brokers, set["bootstrap.servers"], set["metadata.broker.list"], getenv("MIGRATE_BROKERS")); brokers != "" {
		config.Brokers = strings.Split(brokers, ",")
	}
	config.Registry = cmp.Or(f.registry, set["schema.registry.url"], getenv("MIGRATE_REGISTRY"))
	return config, nil
}

// connect reaches the cluster that the flags name, once for all of a command's work.
func (a *app) connect(ctx context.Context) (_ *connect.Cluster, err error) {
	if a.cluster == nil {
		a.cluster, err = connect.Open(ctx, a.config)
	}
	return a.cluster, err
}

// reach returns the job of a plan.
func (a *app) reach(ctx context.Context, p *plan.Plan) (*job.Job, error) {
	cluster, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	return job.New(p, cluster, cluster), nil
}

func (a *app) disconnect() {
	if a.cluster != nil {
		a.cluster.Close()
	}
}
