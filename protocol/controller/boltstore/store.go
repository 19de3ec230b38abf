package boltstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/swarmpact/swarmpact/protocol/controller"
)

const (
	defaultLockTimeout = time.Second

	// maxName is the length of the longest partition name or key that a controller.Store must hold.
	maxName = 512

	// maxBatch is the most commits that share one sync.
	maxBatch = 4096
)

// ErrLocked reports a file that another [Store] has open, in this process or another.
var ErrLocked = errors.New("the file is in use by another store")

// Config sets up a [Store]. Every field is optional.
type Config struct {
	// LockTimeout is how long [Open] waits for another store to close the file. The default is 1 second.
	LockTimeout time.Duration
}

// Store is a [controller.Store] in a file. It is safe for concurrent use.
type Store struct {
	path   string
	file   *file                   // used only by the writer goroutine
	synced *controller.MemoryStore // the records that are on disk

	commits   chan *commit // unbuffered, so a call that is cancelled while it waits leaves nothing behind
	closing   chan struct{}
	closeOnce sync.Once
	writer    sync.WaitGroup
	closeErr  error
}

// commit is one call of [Store.Commit].
type commit struct {
	partition string
	tx        controller.Transaction
	made      bool
	result    chan error
}

// Open opens the file at path, or creates it with mode 0600 if it is missing or empty. Its directory must
// exist. The caller must close the store.
//
// Open reads the whole file. It returns [ErrLocked] if the file is in use, and [controller.ErrStoredFormat]
// if it is damaged, belongs to another program or is from a later release. It does not change such a file.
func Open(path string, cfg Config) (*Store, error) {
	s, err := load(path, cfg)
	if err != nil {
		return nil, fmt.Errorf("boltstore: open %s: %w", path, err)
	}
	s.writer.Go(s.write)
	return s, nil
}

func load(path string, cfg Config) (*Store, error) {
	if path == "" || cfg.LockTimeout < 0 {
		return nil, fmt.Errorf("%w: the path must not be empty, and LockTimeout must not be negative", controller.ErrInvalid)
	}
	file, records, err := openFile(path, cmp.Or(cfg.LockTimeout, defaultLockTimeout))
	if err != nil {
		return nil, err
	}
	return &Store{path: path, file: file, synced: records, commits: make(chan *commit), closing: make(chan struct{})}, nil
}

// Close waits for the commits that are being written, and releases the file. Later calls of the other
// methods return [fs.ErrClosed]. Closing again returns the same result. A file that was destroyed while it
// was open may stay locked until the process ends.
func (s *Store) Close() error {
	s.closeOnce.Do(func() { close(s.closing) })
	s.writer.Wait()
	return s.wrap(s.closeErr)
}

// Get implements [controller.Store].
func (s *Store) Get(ctx context.Context, partition string, keys []string) ([]controller.Record, error) {
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	return s.synced.Get(ctx, partition, keys)
}

// List implements [controller.Store].
func (s *Store) List(ctx context.Context, partition string) ([]controller.Record, error) {
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	return s.synced.List(ctx, partition)
}

// Commit implements [controller.Store]. It returns once the changes are on disk.
func (s *Store) Commit(ctx context.Context, partition string, tx controller.Transaction) error {
	if err := cmp.Or(ctx.Err(), s.checkOpen(), checkNames(partition, tx.Puts)); err != nil {
		return err
	}
	c := &commit{partition: partition, tx: tx, result: make(chan error, 1)}
	select {
	case s.commits <- c:
	case <-s.closing:
		return s.checkOpen()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-c.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write is the writer goroutine. The commits that arrive during one sync make up the next batch, so a lone
// commit is not delayed.
func (s *Store) write() {
	for {
		select {
		case first := <-s.commits:
			s.writeBatch(s.gather(first))
		case <-s.closing:
			s.closeErr = s.file.close()
			return
		}
	}
}

func (s *Store) gather(first *commit) []*commit {
	batch := []*commit{first}
	for len(batch) < maxBatch {
		select {
		case c := <-s.commits:
			batch = append(batch, c)
		default:
			return batch
		}
	}
	return batch
}

// writeBatch goes in order, so a commit that conflicts with an earlier one can already read what that wrote.
func (s *Store) writeBatch(batch []*commit) {
	err := s.wrap(s.file.apply(batch))
	for _, c := range batch {
		switch {
		case err != nil:
			c.result <- err
		case c.made:
			c.result <- s.synced.Commit(context.Background(), c.partition, controller.Transaction{Puts: c.tx.Puts, Deletes: c.tx.Deletes})
		default:
			c.result <- controller.ErrConflict
		}
	}
}

func (s *Store) checkOpen() error {
	select {
	case <-s.closing:
		return s.wrap(fs.ErrClosed)
	default:
		return nil
	}
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("boltstore: %s: %w", s.path, err)
}

// checkNames keeps a commit that cannot be stored from failing the others in its batch.
func checkNames(partition string, puts []controller.Record) error {
	valid := len(partition) <= maxName && !strings.Contains(partition, separator)
	for _, record := range puts {
		valid = valid && len(record.Key) <= maxName
	}
	if !valid {
		return fmt.Errorf("%w: partition names and keys must be 1 to %d printable ASCII characters", controller.ErrInvalid, maxName)
	}
	return nil
}
