# Usage: bash run.sh TRAIN_LSTM SAMEBITS
source "$(dirname "$0")/common.sh"
train=$1
tool=$2
cd "$scratch"

echo "The digests in the documentation are the pinned ones"
for shown in $(grep -hoE 'weights digest: [0-9a-f]{16}' "$root"/README.md "$root"/docs/*.md | cut -c 17-); do
  grep -qE "^(whole=)?$shown" "$here/digests.txt" "$here/../examples/train_cnn.sh" ||
    fail "$shown is not in digests.txt or train_cnn.sh"
done

echo "Any seed and either cell reach 96%"
for options in "" "--seed 1" "--seed 2" "--seed 3 --cell gru"; do
  digest "$train" --threads 1 $options >> digests
  printed '^held-out accuracy: (9[6-9]|100)\.[0-9]% \([0-9]+ of 359\)$'
done
[[ $(sort -u digests | wc -l) == 4 ]] || fail "two seeds gave one digest"

echo "Threads and instruction sets change nothing"
two_epochs=$(digest "$train" --epochs 2 --threads 1)
gives "$two_epochs" "$train" --epochs=2 --threads=7
gives "$two_epochs" env SAMEBITS_ISA=avx2 "$train" --epochs 2
gives "$(pinned --steps 3)" env SAMEBITS_ISA=scalar "$train" --steps 3
large="--hidden 128 --batch 1100 --steps 3"  # so that every operation is shared among threads
gives "$(digest "$train" $large --threads 1)" "$train" $large --threads 3

echo "A run that is killed goes on with other threads, and its trace has no seam"
mkfifo lines
"$train" --threads 1 --epochs 1000000 --checkpoint run.npz --resume --trace killed.trace > lines &
exec 3< lines
while read -r line <&3 && [[ $line != "epoch   2 "* ]]; do :; done
kill -KILL $!
status=0
wait $! 2> /dev/null || status=$?
[[ $status == 137 ]] || fail "the run was not killed: exit status $status"
epochs=$(($(wc -l <&3) + 4))  # past wherever it got to
straight=$(digest "$train" --threads 2 --epochs $epochs --checkpoint straight.npz --trace straight.trace)
gives "$straight" "$train" --threads 3 --epochs $epochs --checkpoint run.npz --resume --trace killed.trace
printed '^resuming after step [1-9]'
cmp run.npz straight.npz
"$tool" diff straight.trace killed.trace > /dev/null

echo "So does one that stopped within an epoch, and one that is done"
digest "$train" --steps 30 --checkpoint part.npz > /dev/null
gives "$straight" "$train" --epochs $epochs --resume part.npz --checkpoint run.npz
cmp run.npz straight.npz
gives "$straight" "$train" --epochs $epochs --resume run.npz

echo "A resume with other data or settings is refused, and leaves the checkpoint"
cp part.npz kept.npz
again=(--checkpoint part.npz --resume)
refuses "its 'seed' is 42, but this run's is 1" "$train" --seed 1 "${again[@]}"
for setting in "cell gru" "hidden 32" "batch 32" "shards 2" "reduction exact" "width 4"; do
  refuses "is from another run: its '${setting% *}'" "$train" --$setting "${again[@]}"
done
sed '1s/^0,0,5/0,0,6/' "$digits" > pixel.csv
sed '1s/0$/1/' "$digits" > label.csv
refuses "its 'data_digest'" "$train" pixel.csv "${again[@]}"
refuses "its 'labels_digest'" "$train" label.csv "${again[@]}"
refuses "is after step 30, but --epochs or --steps stops at 23" "$train" --epochs 1 "${again[@]}"
cmp part.npz kept.npz
head -c 5000 kept.npz > part.npz
refuses "part.npz is cut short" "$train" "${again[@]}"
refuses "cannot open missing.npz" "$train" --resume missing.npz

echo "fast_atomic drifts, and the trace finds where"
digest "$train" --reduction fast_atomic --steps 5 > /dev/null
printed 'drift +step +1 '
printed 'drift +step +5 +[1-9][0-9]* of 19594 weights differ'
gives "$(pinned --steps 3)" env SAMEBITS_DETERMINISTIC=1 "$train" --reduction fast_atomic --steps 3
printed 'drift +step +3 +0 of 19594 weights differ'
digest "$train" --reduction exact --steps 1 --trace exact.trace > /dev/null
"$tool" diff straight.trace exact.trace > out && fail "the traces are the same"
printed 'step 1\b'

echo "A table reads the same in any dialect, with its classes anywhere, as numbers or words"
awk 'BEGIN { for (i = 0; i < 90; ++i) printf "%d.5,%d,7,%d,%d,%d\n", i % 3 * 20 + i % 7, i * 37 % 11,
             1e6 + i % 5, i % 2, i % 3 * 10 - 10 }' > plain.csv
small=$(digest "$train" plain.csv --epochs 5)
printed '72 rows to train on and 18 held out, as 2 steps of 3; 3 classes in column 6'
printed 'accuracy: 100.0%'
sed 's/-10$/apple/; s/,0$/,"café au lait"/; s/,10$/,zebra/' plain.csv > words.csv
{ printf '\xef\xbb\xbfSurvey\r\n\r\na;b;c;d;e;kind\r\n'; tr ',.' ';,' < words.csv | sed 's/$/\r/'; } > excel.csv
sed -E 's/(.*),(.*)/\2,\1/' plain.csv > first.csv
sed -E 's/(.*),(.*)/\2,\1/' words.csv > first_words.csv
{ echo Label,a,b,c,d,e; cat first.csv; } > named.csv
{ echo y,a,b,c,d,e; cat first.csv; } > y.csv
for options in words.csv excel.csv first_words.csv named.csv "first.csv --label 1" "y.csv --label y"; do
  gives "$small" "$train" $options --epochs 5
done
gives "$small" sh -c '"$0" - --epochs 5 < plain.csv' "$train"
digest "$train" plain.csv --width 1 --shards 7 --epochs 1 > /dev/null  # some shards are empty
printed 'as 5 steps of 1'

echo "Mistakes are named"
head -n 4 plain.csv > short.csv
sed '5s/,[^,]*$/,NA/' words.csv > missing.csv
sed '5s/,[^,]*$/,1/' words.csv > mixed.csv
sed '$s/,[^,]*$/,l0/' plain.csv > typo.csv
sed '5s/café/Café/' words.csv > stray.csv
sed 's/$/,note/' words.csv > notes.csv
seq 100 | sed 's/.*/&;&/' > distinct.csv
refuses "short.csv: has 4 rows of 6 columns" "$train" short.csv
refuses "missing.csv:5: 'NA' in column 6 is a missing" "$train" missing.csv
refuses "mixed.csv:" "$train" mixed.csv
refuses "typo.csv:90: 'l0' in column 6 is not a number" "$train" typo.csv
refuses "stray.csv:5: 'Café au lait' is the class of no other row" "$train" stray.csv
refuses "'zebra' and 'note' are both words" "$train" notes.csv
refuses "column 1 has fractions" "$train" plain.csv --label 1
refuses "column 2 has 100 different values" "$train" distinct.csv
refuses "column 3 has 1 different value," "$train" plain.csv --label 3
refuses "column 6 has words" "$train" words.csv --label 5
refuses "has no column '7'" "$train" plain.csv --label 7
refuses "--checkpoint would overwrite 'plain.csv'" "$train" plain.csv --checkpoint ./plain.csv
refuses "cannot write no/run.npz" "$train" --steps 1 --checkpoint no/run.npz
refuses "--cell takes lstm or gru, not 'rnn'" "$train" --cell rnn
refuses "--threads takes a whole number from 0 to 4096, not '-1'" "$train" --threads -1
refuses "--epochs needs a value" "$train" --epochs
refuses "--resume needs a file" "$train" --resume
refuses "unknown option '--epoch'" "$train" --epoch 3
refuses "leave out --device" env CUDA_VISIBLE_DEVICES=-1 "$train" --device gpu
