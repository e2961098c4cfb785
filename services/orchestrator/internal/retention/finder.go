package retention

import (
	"context"
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// batchSize keeps each transaction short.
	batchSize = 200
	// recheckAfter is when an artifact is checked again if its deletion is not confirmed, or if it is kept
	// by a mention, whose end nothing reports.
	recheckAfter = time.Minute
)

// Finder finds the artifacts that nothing refers to. Several may be at work at once.
type Finder struct {
	DB *database.DB
	// Mentioned returns the keys that are mentioned by what workflows are made from, other than templates.
	Mentioned func(context.Context) ([]string, error)
	// Age, unless it is 0, is how long after its end a run refers to anything.
	Age time.Duration
	// Installation is the ID of this installation, or empty if it is the database's first.
	Installation string
	// PrivateStore says that no other installation can be using the store.
	PrivateStore bool
}

// TakeUnused returns some artifacts to delete, and whether there may be more to do.
//
// The order of its steps matters. References pass from cron workflows and templates to runs, and
// from runs to memoized results, and each is read only after those that it may have come from.
func (f Finder) TakeUnused(ctx context.Context, now time.Time) (taken []store.Artifact, more bool, err error) {
	if err := f.recordInstallation(ctx); err != nil {
		return nil, false, err
	}
	expired, err := f.expireReferences(ctx, now)
	if err != nil {
		return nil, false, err
	}
	due, err := store.DueArtifacts(f.DB.Read(ctx), now, batchSize)
	if err != nil {
		return nil, false, err
	}
	if done, err := search(ctx, f.DB); err != nil || !done || len(due) == 0 {
		return nil, !done || expired, err
	}
	mentions, err := f.mentions(ctx)
	if err != nil {
		return nil, false, err
	}
	usages := make([]usage, len(due))
	for i, artifact := range due {
		if usages[i], err = f.check(ctx, artifact, mentions); err != nil {
			return nil, false, err
		}
	}
	err = f.DB.Write(ctx, func(tx *database.Tx) (err error) {
		tx.MakesRoom()
		taken, err = record(tx, due, usages, now)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return taken, true, nil
}

func (f Finder) recordInstallation(ctx context.Context) error {
	if last, err := store.Installation(f.DB.Read(ctx)); err != nil || last == f.Installation {
		return err
	}
	return f.DB.Write(ctx, func(tx *database.Tx) error { return store.SetInstallation(tx, f.Installation) })
}

func (f Finder) expireReferences(ctx context.Context, now time.Time) (found bool, err error) {
	var endedBefore time.Time
	if f.Age > 0 {
		endedBefore = now.Add(-f.Age)
	}
	if found, err = store.HasReferencesToExpire(f.DB.Read(ctx), now, endedBefore); err != nil || !found {
		return false, err
	}
	return true, f.DB.Write(ctx, func(tx *database.Tx) error {
		tx.MakesRoom()
		return store.ExpireReferences(tx, now, endedBefore, batchSize)
	})
}

func (f Finder) mentions(ctx context.Context) (references.Mentions, error) {
	keys, err := f.Mentioned(ctx)
	if err != nil {
		return references.Mentions{}, fmt.Errorf("find what is mentioned outside workflows: %w", err)
	}
	inTemplates, err := store.TemplateKeys(f.DB.Read(ctx))
	return references.NewMentions(append(keys, inTemplates...)), err
}

// usage is what keeps an artifact, if anything does.
type usage int

const (
	referredTo usage = iota
	mentioned
	// otherInstallation is for an artifact that the installation from which the database was copied may be using.
	otherInstallation
	unused
)

func (f Finder) check(ctx context.Context, artifact store.Artifact, mentions references.Mentions) (usage, error) {
	switch found, err := store.IsReferredTo(f.DB.Read(ctx), artifact.Namespace, artifact.Key); {
	case found || err != nil:
		return referredTo, err
	case mentions.Keep(artifact.Key):
		return mentioned, nil
	case artifact.Installation != f.Installation && !f.PrivateStore:
		return otherInstallation, nil
	}
	return unused, nil
}

// record returns the unused artifacts that have not changed since they were checked.
func record(tx *database.Tx, due []store.Artifact, usages []usage, now time.Time) (taken []store.Artifact, err error) {
	for i, artifact := range due {
		var current bool
		switch usages[i] {
		case referredTo:
			_, err = store.PostponeArtifact(tx, artifact, time.Time{})
		case otherInstallation:
			err = store.ForgetArtifact(tx, artifact)
		case mentioned, unused:
			current, err = store.PostponeArtifact(tx, artifact, now.Add(recheckAfter))
		}
		if err != nil {
			return nil, err
		}
		if current && usages[i] == unused {
			artifact.Version++
			taken = append(taken, artifact)
		}
	}
	return taken, nil
}
