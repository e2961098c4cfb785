package transfer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// checkout makes a working copy. It needs no git program.
type checkout struct {
	*spec.GitArtifact

	secrets bucket.Secrets
	auth    transport.AuthMethod
}

func (checkout) put(context.Context, string) error {
	return errors.New("a git artifact can only be an input")
}

func (c checkout) get(ctx context.Context, path string) error {
	if c.SingleBranch && c.Branch == "" {
		return errors.New("git.singleBranch needs git.branch")
	}
	remote, err := transport.NewEndpoint(c.Repo)
	if err != nil {
		return fmt.Errorf("git.repo: %w", err)
	}
	if c.auth, err = gitAuth(c.GitArtifact, remote, c.secrets); err == nil {
		setUpGit(remote)
		err = retry(ctx, func() error {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
			return c.clone(ctx, path)
		})
	}
	if err != nil {
		remote.Password = ""
		return fmt.Errorf("clone %s: %w", remote, err)
	}
	return nil
}

func (c checkout) depth() int {
	if c.Depth == nil {
		return 0
	}
	return int(min(*c.Depth, math.MaxInt32))
}

func (c checkout) clone(ctx context.Context, path string) error {
	options := &git.CloneOptions{URL: c.Repo, Auth: c.auth, Depth: c.depth(), SingleBranch: c.SingleBranch, InsecureSkipTLS: c.InsecureSkipTLS}
	if c.SingleBranch {
		options.ReferenceName = plumbing.NewBranchReferenceName(c.Branch)
	}
	repository, err := git.PlainCloneContext(ctx, path, false, options)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return c.initEmpty(path)
	}
	if err != nil {
		return err
	}
	if err := c.fetch(ctx, repository, c.Fetch...); err != nil {
		return fmt.Errorf("fetch %v: %w", c.Fetch, err)
	}
	tree, err := repository.Worktree()
	if err != nil {
		return err
	}
	if c.Revision != "" {
		if err := c.checkOutRevision(ctx, repository, tree); err != nil {
			return fmt.Errorf("revision %q: %w", c.Revision, err)
		}
	}
	if c.DisableSubmodules {
		return nil
	}
	modules, err := tree.Submodules()
	if err == nil {
		err = modules.UpdateContext(ctx, &git.SubmoduleUpdateOptions{Init: true, RecurseSubmodules: git.DefaultSubmoduleRecursionDepth, Auth: c.auth})
	}
	if err != nil {
		return fmt.Errorf("submodules: %w", err)
	}
	return nil
}

// initEmpty gives a step a repository that it can make the first commit in.
func (c checkout) initEmpty(path string) error {
	repository, err := git.PlainInit(path, false)
	if err == nil {
		_, err = repository.CreateRemote(&config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{c.Repo}})
	}
	return err
}

func (c checkout) fetch(ctx context.Context, repository *git.Repository, refs ...string) error {
	if len(refs) == 0 {
		return nil
	}
	var refSpecs []config.RefSpec
	for _, ref := range refs {
		refSpecs = append(refSpecs, config.RefSpec(ref))
	}
	err := repository.FetchContext(ctx, &git.FetchOptions{RefSpecs: refSpecs, Auth: c.auth, Depth: c.depth(), InsecureSkipTLS: c.InsecureSkipTLS})
	if errors.Is(err, git.NoErrAlreadyUpToDate) {
		return nil
	}
	return err
}

func (c checkout) checkOutRevision(ctx context.Context, repository *git.Repository, tree *git.Worktree) error {
	if !c.SingleBranch {
		// A revision may name any branch, and steps expect to find them all as local ones.
		if err := c.fetch(ctx, repository, "+refs/heads/*:refs/heads/*"); err != nil {
			return err
		}
	}
	commit, err := repository.ResolveRevision(plumbing.Revision(c.Revision))
	if err != nil && c.depth() > 0 {
		return fmt.Errorf("%w within git.depth", err)
	}
	if err != nil {
		return err
	}
	return tree.Checkout(&git.CheckoutOptions{Hash: *commit, Force: true})
}
