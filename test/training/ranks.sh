# Usage: bash ranks.sh TRAIN_LSTM_MPI, with mpirun on the path.
source "$(dirname "$0")/common.sh"
train=("$(realpath "$1")" --threads 1)
cd "$scratch"

whole=$(pinned --shards 4)
gives "$whole" mpirun -n 1 "${train[@]}"
start=$(digest mpirun -n 1 "${train[@]}" --epochs 3)
for ranks in 2 3 4; do
  gives "$start" mpirun -n $ranks "${train[@]}" --epochs 3
done

# Saved within an epoch by 3 ranks, then by 5, one of which has no shard, and finished by 2.
digest mpirun -n 3 "${train[@]}" --steps 100 --checkpoint run.npz > /dev/null
digest mpirun -n 5 "${train[@]}" --epochs 10 --checkpoint run.npz --resume > /dev/null
gives "$whole" mpirun -n 2 "${train[@]}" --resume run.npz
printed '^resuming after step 230$'

exact="--steps 2 --cell gru --reduction exact --shards 3"
gives "$(pinned $exact)" mpirun -n 2 "${train[@]}" $exact
gives "$(pinned --steps 3)" mpirun -n 2 "${train[@]}" --steps 3 --shards 1

# Nobody waits for a rank that has failed or has other ideas.
refuses "the ranks have different options" mpirun -n 1 "${train[@]}" : -n 1 "${train[@]}" --epochs 3
refuses "missing.csv: cannot open" mpirun -n 1 "${train[@]}" : -n 1 "${train[@]}" missing.csv
refuses "cannot write no/run.npz" mpirun -n 2 "${train[@]}" --checkpoint no/run.npz
