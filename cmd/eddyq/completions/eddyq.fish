# Completion of eddyq for fish. In ~/.config/fish/config.fish: eddyq completion fish | source

function __eddyq_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    set -l answer ($program __complete $words ":$word" 2>/dev/null); or return
    set -l kept $answer[2]
    set -l rest (string sub -s (math (string length -- "$kept") + 1) -- "$word")
    set -l offered $answer[3..]
    switch $answer[1]
        case files
            # A command that has no completions of its own is offered files.
            set offered (complete -C "__eddyq_files $rest")
        case folders
            set offered (__fish_complete_directories "$rest")
    end
    string join \n -- $kept$offered
end

complete -c eddyq -f -a '(__eddyq_complete)'
