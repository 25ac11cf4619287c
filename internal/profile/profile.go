// Package profile stores what belongs to a member across all boards: their profile and, once they have been
// erased, their tombstone. Both are in the profile shard that the member's hash selects.
package profile

import (
	"bytes"
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/etag"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	// Shards are the schema.ProfileShardCount profile shards.
	Shards []*system.Shard
	// MaxNesting is Caps.Nesting.
	MaxNesting int
	// ReadFromReplicas lets Attach read from replicas.
	ReadFromReplicas bool
}

// Service reads and writes profiles and tombstones.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

func getShardIndex(member string) int { return rank.ShardIndex(member, schema.ProfileShardCount) }

// ShardOf returns the shard that has the profile and the tombstone of member.
func (s *Service) ShardOf(member string) *system.Shard { return s.deps.Shards[getShardIndex(member)] }

// Set replaces a member's profile, on the condition ifMatch unless that is empty.
func (s *Service) Set(ctx context.Context, member string, profile json.RawMessage, ifMatch string) error {
	object, err := validate.CompactObject("profile", profile, s.deps.MaxNesting)
	if err != nil {
		return err
	}
	if object == nil {
		return laureltype.Invalidf("profile", `is missing; pass a JSON object such as {"name": "Ada"}`)
	}
	return s.put(ctx, member, object, ifMatch)
}

// Delete deletes a member's profile, if there is one.
func (s *Service) Delete(ctx context.Context, member string) error {
	return s.put(ctx, member, nil, "")
}

func (s *Service) put(ctx context.Context, member string, object []byte, ifMatch string) error {
	if err := validate.Member("member", member); err != nil {
		return err
	}
	return s.ShardOf(member).Update(ctx, schema.ProfilesTable, member, func(old []byte) ([]byte, error) {
		if ifMatch == "" {
			return object, nil
		}
		return object, etag.CheckMatch(ifMatch, etag.New(old))
	})
}

// Get returns a member's profile, or ErrMemberNotFound.
func (s *Service) Get(ctx context.Context, member string) (json.RawMessage, error) {
	if err := validate.Member("member", member); err != nil {
		return nil, err
	}
	profile, err := s.ShardOf(member).Get(ctx, schema.ProfilesTable, member)
	if err == nil && len(profile) == 0 {
		return nil, laureltype.ErrMemberNotFound.Errorf("%q has no profile", member)
	}
	return profile, apierror.Convert(err)
}

// Attach sets the Profile of each entry whose member has one.
func (s *Service) Attach(ctx context.Context, entries ...*laureltype.Entry) error {
	lookup := rowLookup{
		table:     schema.ProfilesTable,
		count:     len(entries),
		replica:   s.deps.ReadFromReplicas,
		getMember: func(i int) string { return entries[i].Member },
		toKey:     func(member string) string { return member },
		onFound:   func(i int, value []byte) { entries[i].Profile = bytes.Clone(value) },
	}
	return apierror.Convert(s.lookUpRows(ctx, &lookup))
}

// CopyProfiles copies the profiles of members to destination, except for members who already have one there.
func (s *Service) CopyProfiles(ctx context.Context, destination *Service, members []string) error {
	var mutationsByShard [schema.ProfileShardCount][]*commit.Mutation
	entries := make([]*laureltype.Entry, len(members))
	for i, member := range members {
		entries[i] = &laureltype.Entry{Member: member}
	}
	if err := s.Attach(ctx, entries...); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Profile == nil {
			continue
		}
		mutations := &mutationsByShard[getShardIndex(entry.Member)]
		*mutations = append(*mutations, commit.NewRowUpdate(schema.ProfilesTable, entry.Member, func(old []byte) ([]byte, error) {
			if len(old) > 0 {
				return old, nil
			}
			return entry.Profile, nil
		}))
	}
	var group errgroup.Group
	for i, mutations := range mutationsByShard {
		group.Go(func() error { return destination.deps.Shards[i].Run(ctx, mutations...) })
	}
	return group.Wait()
}
