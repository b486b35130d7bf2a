// Package localdebezium runs PostgreSQL, and a standalone Kafka Connect with Debezium's connector, on loopback.
// It needs PostgreSQL's server programs, Java 17 or later, and Maven, which fetches the jars once.
//
// It is test support, not API: it may change in any release.
package localdebezium

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/migrate/migrate/pipeline/e2e/internal/daemon"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

const (
	startTimeout = 4 * time.Minute
	// user is the database's owner, and its name. It needs no password.
	user = "postgres"
	// nobody runs the server when the tests run as root, which PostgreSQL refuses to do.
	nobody = 65534
)

// Postgres is a running server with logical replication.
type Postgres struct {
	bin, dir   string
	host, port string
	process    *daemon.Process
}

// findPrograms returns the folder of PostgreSQL's programs, which Debian keeps off the PATH.
func findPrograms() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return "", errors.New("PostgreSQL's initdb is needed, and is not on the PATH")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	return filepath.Dir(initdb), err
}

// StartPostgres makes an empty database, and returns when it serves. The context bounds only the start.
func StartPostgres(ctx context.Context) (*Postgres, error) {
	bin, err := findPrograms()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "localpostgres-")
	if err != nil {
		return nil, err
	}
	p := &Postgres{bin: bin, dir: dir}
	if err := p.start(ctx); err != nil {
		p.Close()
		return nil, fmt.Errorf("starting PostgreSQL: %w", err)
	}
	return p, nil
}

func (p *Postgres) start(ctx context.Context) error {
	address, err := daemon.FreeAddress()
	if err != nil {
		return err
	}
	p.host, p.port, _ = strings.Cut(address, ":")
	var asOwner []string
	if os.Geteuid() == 0 {
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
		asOwner = []string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}
	}
	data := "--pgdata=" + filepath.Join(p.dir, "data")
	initdb := slices.Concat(asOwner, []string{
		filepath.Join(p.bin, "initdb"), data, "--username=" + user, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync",
	})
	if err := toolcache.Run(ctx, initdb[0], initdb[1:]...); err != nil {
		return err
	}
	server := slices.Concat(asOwner, []string{
		filepath.Join(p.bin, "postgres"), "-D", filepath.Join(p.dir, "data"), "--listen_addresses=" + p.host, "--port=" + p.port,
		"--unix_socket_directories=", "--wal_level=logical", "--fsync=off", "--timezone=UTC",
	})
	log := filepath.Join(p.dir, "server.log")
	if p.process, err = daemon.Start(log, server[0], server[1:]); err != nil {
		return err
	}
	return await(ctx, p.process, log, func() bool {
		_, err := p.Query(ctx, "SELECT 1")
		return err == nil
	})
}

// await waits until a server is ready. If it never is, the error has the end of its log.
func await(ctx context.Context, server *daemon.Process, log string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !ready() {
		select {
		case <-server.Gone():
			return fmt.Errorf("it exited:\n%s", toolcache.Tail(log))
		case <-ctx.Done():
			return fmt.Errorf("%w\n%s", ctx.Err(), toolcache.Tail(log))
		case <-time.After(500 * time.Millisecond):
		}
	}
	return nil
}

// Query runs statements, each in a transaction of its own, and returns their rows, one to a line.
func (p *Postgres) Query(ctx context.Context, sql string) (string, error) {
	psql := exec.CommandContext(ctx, filepath.Join(p.bin, "psql"), "--host="+p.host, "--port="+p.port, "--username="+user,
		"--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1")
	psql.Env = append(os.Environ(), "PGCLIENTENCODING=UTF8")
	psql.Stdin = strings.NewReader(sql)
	output, err := psql.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("psql: %w\n%s", err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// Close ends the server and deletes its data.
func (p *Postgres) Close() {
	// On QUIT the server ends its own children, and frees its shared memory.
	if p.process != nil && p.process.Signal("QUIT") == nil {
		<-p.process.Gone()
	}
	os.RemoveAll(p.dir)
}
