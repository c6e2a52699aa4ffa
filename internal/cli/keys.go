package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/hoststore"
	"github.com/rackwake/rackwake/internal/keyring"
)

func keysCommand() *cobra.Command {
	var (
		w     wholeHub
		leave consent
	)
	list := w.command("list", "List the hub's keys, and the hosts that rely on each", "  rackwake keys list", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		keys, users, err := w.keys(command.Context())
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "CREATED", "USE", "HOSTS"}}
		for i, key := range keys {
			use := "accepted"
			if i == 0 {
				use = "signs"
			}
			rows = append(rows, []string{key.ID(), key.Created.Format(time.RFC3339), use, strconv.Itoa(users[i])})
		}
		printTable(command.OutOrStdout(), rows)
		return nil
	})
	rotate := w.command("rotate", "Sign with a new key and CA from now on", "  rackwake keys rotate", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		plan := []string{"Every image gets a new URL, and machines that wait in discovery under a BMC are rebooted into it.", "Booted hosts and installs go on, and old URLs last for a day."}
		if given, err := leave.given(command, plan, true); !given {
			return err
		}
		id, err := keyring.Rotate(command.Context(), w.api, w.namespace)
		if err == nil {
			say(command, "The key %s signs now. Take a new backup, and retire the old key once no host relies on it.", id)
		}
		return err
	})
	retire := w.command("retire ID", "Delete an old key, and end the images that it signed", "  rackwake keys retire 5d41402a", cobra.ExactArgs(1), func(command *cobra.Command, args []string) error {
		keys, users, err := w.keys(command.Context())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(keys, func(key *keyring.Key) bool { return key.ID() == args[0] })
		if i < 0 {
			return fmt.Errorf(`the hub has no key %q; see "rackwake keys list"`, args[0])
		} else if i == 0 {
			return fmt.Errorf(`the key %s is the one that signs; run "rackwake keys rotate" first`, args[0])
		}
		plan := []string{
			"Images that this key signed stop working, wherever they are mounted or copied.",
			fmt.Sprintf("Hosts that are cut off until they boot a current image: %d.", users[i]),
			"If the hub has --tls-cert, booted hosts go on until their Agents are deleted.",
		}
		if given, err := leave.given(command, plan, true); !given {
			return err
		}
		if err = keyring.Retire(command.Context(), w.api, w.namespace, args[0]); err == nil {
			say(command, "Retired the key %s.", args[0])
		}
		return err
	})
	leave.addFlags(rotate)
	leave.addFlags(retire)
	return group("keys", "List, rotate and retire the hub's keys", list, rotate, retire)
}

// keys also counts, for each, the hosts that may need it.
func (w *wholeHub) keys(ctx context.Context) ([]*keyring.Key, []int, error) {
	keys, err := keyring.List(ctx, w.api, w.namespace)
	if err != nil {
		return nil, nil, err
	}
	var agents v1beta1.AgentList
	if err := w.api.List(ctx, &agents); err != nil {
		return nil, nil, err
	}
	users := make([]int, len(keys))
	for _, agent := range agents.Items {
		record, unreadable := hoststore.RecordOf(&agent)
		for i, key := range keys {
			if unreadable == nil && record.MayNeedKey(key.ID()) {
				users[i]++
			}
		}
	}
	return keys, users, nil
}
