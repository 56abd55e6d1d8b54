# Completion for fish. The program itself says what may follow.

function __fanin_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l answer ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
    switch "$answer[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case words
            string join \n -- $answer[2..]
    end
end

complete --command fanin --no-files --arguments '(__fanin_complete)'
